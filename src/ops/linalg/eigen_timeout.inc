// A member of Eigen::MapBase: see decompositions.cc.
struct TimeoutCheck {
  TimeoutCheck() { sigrun::checkTimeoutAfter(256); }
};
[[no_unique_address]] TimeoutCheck timeoutCheck_;
