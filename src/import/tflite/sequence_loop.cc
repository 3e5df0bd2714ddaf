#include "import/tflite/sequence_loop.h"

namespace sigrun::tflite {

SequenceLoop::SequenceLoop(const NodeWriter& outer, Value sequence)
    : outer_(outer),
      step_(outer.into(body_)),
      length_(outer.ints().reshape(outer.dimensions(sequence, {0}), {})),
      counter_(addState(outer.index(0))) {
  update(counter_, step_.ints().add("AddV2", {counter_.previous, step_.index(1)}));
}

Value SequenceLoop::element(Value sequence) { return step_.gather(invariant(sequence), counter_.previous, 0); }

SequenceLoop::State SequenceLoop::addState(Value initial) {
  initialValues_.push_back(initial);
  body_.results.push_back(body_.addParameter("state"));
  return {static_cast<int>(initialValues_.size()) - 1, body_.results.back()};
}

Value SequenceLoop::finish(Value stepOutput) {
  Attributes listAttrs;
  listAttrs.setType("element_dtype", DataType::kFloat);
  const Value anyShape = outer_.index(-1);
  const State list = addState(outer_.add("TensorListReserve", {anyShape, length_}, listAttrs));
  update(list, step_.add("TensorListSetItem", {list.previous, counter_.previous, stepOutput}, listAttrs));
  const State length = addState(length_);

  Graph condition;
  while (condition.parameters.size() < initialValues_.size()) condition.addParameter("state");
  const auto argument = [&](const State& state) { return condition.parameters[state.position]->output(); };
  condition.results = {outer_.ints().into(condition).add("Less", {argument(counter_), argument(length)})};

  loop_ = outer_.add(structural::kWhile, initialValues_).node;
  loop_->bodies.push_back(std::move(condition));
  loop_->bodies.push_back(std::move(body_));
  return outer_.add("TensorListStack", {last(list), anyShape}, listAttrs);
}

}  // namespace sigrun::tflite
