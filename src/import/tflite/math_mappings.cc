// Arithmetic, activations, reductions and random numbers.
#include "import/tflite/op_site.h"
#include "ops/math/activation_attributes.h"

namespace sigrun::tflite {
namespace {

using kernels::Activation;
using ops::QuantizedRole;

/// The operands have been converted already.
void passThrough(OpSite& site) { site.setOutput(site.input(0)); }

void toFloat(OpSite& site) { site.setOutput(site.cast(site.input(0), DataType::kFloat)); }

void cast(OpSite& site) {
  site.emit(site.inputs(), Attributes().setType("SrcT", site.dtype()).setType("DstT", site.outputTensor().savedType));
}

/// ADD, SUB and MUL, which have kernels for 8-bit operands.
void arithmetic(OpSite& site) {
  const auto isByteOperand = [&](const TensorSpec& tensor) {
    return tensor.isByteActivation() && tensor.dtype() == site.outputTensor().dtype();
  };
  if (!isByteOperand(site.inputTensor(0)) || !isByteOperand(site.inputTensor(1)) ||
      !isByteOperand(site.outputTensor()) || site.fusedActivation().kind == Activation::Kind::kTanh) {
    return site.emit(site.inputs());
  }
  Attributes attrs;
  describeQuantization(attrs, QuantizedRole::kInput, site.inputTensor(0));
  describeQuantization(attrs, QuantizedRole::kSecondInput, site.inputTensor(1));
  describeQuantization(attrs, QuantizedRole::kOutput, site.outputTensor());
  ops::setActivation(attrs, site.fusedActivation());
  site.setStoredOutput(
      site.as(site.outputTensor().dtype())
          .add(concat("_Quantized", site.target()), {site.storedInput(0), site.storedInput(1)}, attrs));
}

void divide(OpSite& site) { site.setOutput(site.add(isFloating(site.dtype()) ? "RealDiv" : "Div", site.inputs())); }

void activateWith(const OpSite& site, const Activation& activation) {
  site.setOutput(site.activate(site.input(0), activation));
}

void reluMinusOneToOne(OpSite& site) { activateWith(site, {Activation::Kind::kClamp, -1, 1}); }
void reluZeroToOne(OpSite& site) { activateWith(site, {Activation::Kind::kClamp, 0, 1}); }
void hardSwish(OpSite& site) { activateWith(site, {Activation::Kind::kHardSwish}); }

void gelu(OpSite& site) {
  activateWith(site, {site.options().flag("approximate") ? Activation::Kind::kGeluTanh : Activation::Kind::kGelu});
}

void softmax(OpSite& site) {
  const float beta = site.options().number("beta");
  site.emit({beta == 1 ? site.input(0) : site.add("Mul", {site.input(0), site.number(beta)})});
}

void l2Normalize(OpSite& site) {
  constexpr float kSmallestNorm = 1e-6F;
  const Value x = site.input(0);
  const Value squares =
      site.add("Sum", {site.add("Square", {x}), site.index(-1)}, Attributes().setFlag("keep_dims", true));
  site.setOutput(
      site.add("RealDiv", {x, site.add("Maximum", {site.add("Sqrt", {squares}), site.number(kSmallestNorm)})}));
}

void alongScalarAxis(OpSite& site) { site.emit({site.input(0), site.scalarInput(1)}, site.options()); }

void topK(OpSite& site) {
  site.emit({site.input(0), site.scalarInput(1)}, Attributes().setType("index_type", site.outputTensor(1).dtype()));
}

void unsortedSegments(OpSite& site) { site.emit({site.input(0), site.input(1), site.scalarInput(2)}); }

/// TFLite pads an input that is shorter than the transform, where TensorFlow refuses it.
void realFourierTransform(OpSite& site) {
  const NodeWriter ints = site.ints();
  const Value x = site.input(0);
  const Value lengths = site.input(1);
  const Value shape = site.add("Shape", {x});
  const Value batchShape = ints.add("StridedSlice", {shape, site.indices({0}), site.indices({-2}), site.indices({1})});
  const Value lacking =
      ints.add("Maximum", {ints.add("Sub", {ints.concatenate({batchShape, lengths}, 0), shape}), site.index(0)});
  const Value paddings =
      ints.add("Pack", {ints.add("ZerosLike", {lacking}), lacking}, Attributes().setInteger("axis", 1));
  site.emit({site.add("Pad", {x, paddings}), lengths});
}

void partOfComplex(OpSite& site) {
  site.emit(site.inputs(), Attributes().setType("Tout", site.outputTensor().dtype()));
}

void randomValues(OpSite& site) {
  site.emit(site.inputs(), Attributes(site.options()).setType("dtype", site.outputTensor().dtype()));
}

void multinomial(OpSite& site) {
  site.emit({site.input(0), site.scalarInput(1)},
            Attributes(site.options()).setType("output_dtype", site.outputTensor().dtype()));
}

void suppressBoxes(OpSite& site) {
  std::vector<Value> inputs = {site.input(0), site.input(1)};
  for (int index = 2; index < site.inputCount(); ++index) inputs.push_back(site.scalarInput(index));
  site.emit(std::move(inputs), Attributes().setFlag("pad_to_max_output_size", true));
}

}  // namespace

MappingTable mathMappings() {
  using enum Operands;
  constexpr const char* kFused = "fused_activation:b";
  constexpr const char* kReducer = "keep_dims:f";
  constexpr const char* kSeeds = "seed:l seed2:l";
  static constexpr OpMapping kTable[] = {
      {114, "QUANTIZE", "", kTabulated, "", passThrough},
      {6, "DEQUANTIZE", "", kReal, "", toFloat},
      {124, "DENSIFY", "", kStored, "", passThrough},
      {80, "FAKE_QUANT", "FakeQuantWithMinMaxArgs", kReal, "min:r max:r num_bits:i narrow_range:f"},
      {53, "CAST", "Cast", kStored, "", cast},

      {0, "ADD", "AddV2", kReal, kFused, arithmetic},
      {41, "SUB", "Sub", kReal, kFused, arithmetic},
      {18, "MUL", "Mul", kReal, kFused, arithmetic},
      {42, "DIV", "", kReal, kFused, divide},
      {106, "ADD_N", "AddN"},
      {90, "FLOOR_DIV", "FloorDiv"},
      {95, "FLOOR_MOD", "FloorMod"},
      {78, "POW", "Pow"},
      {55, "MAXIMUM", "Maximum"},
      {57, "MINIMUM", "Minimum"},
      {99, "SQUARED_DIFFERENCE", "SquaredDifference"},
      {156, "ATAN2", "Atan2"},
      {160, "BITWISE_XOR", "BitwiseXor", kStored},
      {161, "RIGHT_SHIFT", "RightShift", kStored},
      {71, "EQUAL", "Equal"},
      {72, "NOT_EQUAL", "NotEqual"},
      {58, "LESS", "Less"},
      {63, "LESS_EQUAL", "LessEqual"},
      {61, "GREATER", "Greater"},
      {62, "GREATER_EQUAL", "GreaterEqual"},
      {86, "LOGICAL_AND", "LogicalAnd"},
      {84, "LOGICAL_OR", "LogicalOr"},
      {87, "LOGICAL_NOT", "LogicalNot"},

      {101, "ABS", "Abs", kTabulated},
      {59, "NEG", "Neg", kTabulated},
      {158, "SIGN", "Sign", kTabulated},
      {8, "FLOOR", "Floor", kTabulated},
      {104, "CEIL", "Ceil", kTabulated},
      {116, "ROUND", "Round", kTabulated},
      {92, "SQUARE", "Square", kTabulated},
      {75, "SQRT", "Sqrt", kTabulated},
      {76, "RSQRT", "Rsqrt", kTabulated},
      {47, "EXP", "Exp", kTabulated},
      {73, "LOG", "Log", kTabulated},
      {66, "SIN", "Sin", kTabulated},
      {108, "COS", "Cos", kTabulated},
      {147, "BUCKETIZE", "Bucketize", kReal, "boundaries:R"},

      {19, "RELU", "Relu", kTabulated},
      {21, "RELU6", "Relu6", kTabulated},
      {20, "RELU_N1_TO_1", "", kTabulated, "", reluMinusOneToOne},
      {152, "RELU_0_TO_1", "", kTabulated, "", reluZeroToOne},
      {98, "LEAKY_RELU", "LeakyRelu", kTabulated, "alpha:r"},
      {54, "PRELU", "Prelu"},
      {111, "ELU", "Elu", kTabulated},
      {150, "GELU", "", kTabulated, "approximate:f", gelu},
      {117, "HARD_SWISH", "", kTabulated, "", hardSwish},
      {14, "LOGISTIC", "Sigmoid", kTabulated},
      {28, "TANH", "Tanh", kTabulated},
      {25, "SOFTMAX", "Softmax", kReal, "beta:r", softmax},
      {50, "LOG_SOFTMAX", "LogSoftmax"},
      {11, "L2_NORMALIZATION", "", kReal, kFused, l2Normalize},
      {13, "LOCAL_RESPONSE_NORMALIZATION", "LRN", kReal, "depth_radius:i bias:r alpha:r beta:r"},

      {74, "SUM", "Sum", kReal, kReducer},
      {40, "MEAN", "Mean", kReal, kReducer},
      {81, "REDUCE_PROD", "Prod", kReal, kReducer},
      {82, "REDUCE_MAX", "Max", kReal, kReducer},
      {89, "REDUCE_MIN", "Min", kReal, kReducer},
      {91, "REDUCE_ANY", "Any", kReal, kReducer},
      {140, "REDUCE_ALL", "All", kReal, kReducer},
      {56, "ARG_MAX", "ArgMax", kReal, "output_type:t", alongScalarAxis},
      {79, "ARG_MIN", "ArgMin", kReal, "output_type:t", alongScalarAxis},
      {128, "CUMSUM", "Cumsum", kReal, "exclusive:f reverse:f", alongScalarAxis},
      {48, "TOPK_V2", "TopKV2", kReal, "", topK},
      {125, "SEGMENT_SUM", "SegmentSum"},
      {155, "UNSORTED_SEGMENT_SUM", "UnsortedSegmentSum", kReal, "", unsortedSegments},
      {153, "UNSORTED_SEGMENT_PROD", "UnsortedSegmentProd", kReal, "", unsortedSegments},
      {154, "UNSORTED_SEGMENT_MAX", "UnsortedSegmentMax", kReal, "", unsortedSegments},
      {157, "UNSORTED_SEGMENT_MIN", "UnsortedSegmentMin", kReal, "", unsortedSegments},
      {120, "NON_MAX_SUPPRESSION_V4", "NonMaxSuppressionV4", kReal, "", suppressBoxes},
      {121, "NON_MAX_SUPPRESSION_V5", "NonMaxSuppressionV5", kReal, "", suppressBoxes},

      {131, "RFFT2D", "RFFT2D", kReal, "", realFourierTransform},
      {134, "REAL", "Real", kReal, "", partOfComplex},
      {133, "IMAG", "Imag", kReal, "", partOfComplex},
      {135, "COMPLEX_ABS", "ComplexAbs", kReal, "", partOfComplex},

      {148, "RANDOM_UNIFORM", "RandomUniform", kReal, kSeeds, randomValues},
      {146, "RANDOM_STANDARD_NORMAL", "RandomStandardNormal", kReal, kSeeds, randomValues},
      {149, "MULTINOMIAL", "Multinomial", kReal, kSeeds, multinomial},
  };
  return kTable;
}

}  // namespace sigrun::tflite
