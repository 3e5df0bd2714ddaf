#include "core/deadline.h"

#include "core/clock.h"
#include "core/error.h"

namespace sigrun {
namespace {

constexpr int64_t kWorkBetweenChecks = 1 << 16;

bool (*cancellationCheck)() = nullptr;
int64_t workSinceCheck = 0;

}  // namespace

TimeoutScope::TimeoutScope(double milliseconds) : previous_(current_), milliseconds_(milliseconds) {
  if (milliseconds == 0) return;
  deadlineMs_ = nowMs() + milliseconds;
  if (previous_ == nullptr || deadlineMs_ < previous_->deadlineMs_) current_ = this;
}

void TimeoutScope::failIfLate() {
  require(cancellationCheck == nullptr || !cancellationCheck(), "the call was cancelled");
  if (nowMs() > current_->deadlineMs_) {
    fail(ErrorCode::kLimit, "it took longer than the timeoutMs of ", current_->milliseconds_);
  }
}

void checkTimeoutAfter(int64_t work) {
  if (!TimeoutScope::isActive()) return;
  workSinceCheck += work + 1;
  if (workSinceCheck < kWorkBetweenChecks) return;
  workSinceCheck = 0;
  TimeoutScope::failIfLate();
}

void setCancellationCheck(bool (*isCancelled)()) { cancellationCheck = isCancelled; }

}  // namespace sigrun
