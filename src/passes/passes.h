// The rewrites. Each works on one graph and leaves the bodies in it alone, unless it says otherwise.
#pragma once

#include <memory>
#include <vector>

#include "graph/graph.h"
#include "ops/model_state.h"
#include "ops/variable/variable.h"

namespace sigrun::passes {

// Simplification.

/// Replaces each call with its body, in all bodies too.
void inlineCalls(Graph& graph);
/// Removes ops that only pass a value on, and gives ops that have several names one.
void canonicalize(Graph& graph);
/// Computes the nodes whose inputs are all constant, and inlines the branch that a constant selects. Moves constants
/// into the bodies that use them, and folds those too.
void foldConstants(Graph& graph, ModelState& state);
/// Replaces the reads of variables that the graph and its bodies never write with their present values. Returns those
/// variables: the graph is right for as long as they all stay frozen.
std::vector<std::shared_ptr<ops::Variable>> freezeVariables(Graph& graph);
/// Merges pure nodes that compute the same thing.
void mergeDuplicates(Graph& graph);
/// Drops the inputs and outputs of loops and branches that nothing needs.
void dropUnusedArguments(Graph& graph);
/// Drops the nodes that neither the results nor a side effect need.
void prune(Graph& graph);

// Fusion.

/// Makes one node of each layer normalisation, RMS normalisation and softmax that is spelled out in small ops.
void recogniseNormalizations(Graph& graph);
/// Makes an `_Activation` node of each float activation, however it is spelled, and a Prelu node of each PReLU.
void recogniseActivations(Graph& graph);
/// Makes one node of each connected group of float element-wise ops. It hides them from other passes, so it runs last.
void fuseElementwise(Graph& graph);
/// Takes the product of a recurrent layer's inputs and their weights out of its loop.
void hoistProducts(Graph& graph);
/// Replaces the condition of a loop that only counts with its number of passes.
void countLoops(Graph& graph);
/// Turns inference batch normalisation with constant statistics into a Mul and an AddV2.
void expandBatchNorms(Graph& graph);
/// Turns a Pad before a convolution into the convolution's own padding.
void fusePadding(Graph& graph);
/// Moves the Reshape or Squeeze that follows a convolution or matrix product past the element-wise ops after it.
void sinkReshapes(Graph& graph);
/// Moves scales, biases, residuals and activations into the convolution or matrix product before them.
void fuseTails(Graph& graph);
/// Joins each depthwise convolution with the convolutions around it.
void fuseDepthwiseBlocks(Graph& graph);
/// Hashes n-grams as they are formed, where nothing else reads them.
void fuseHashedNGrams(Graph& graph);

}  // namespace sigrun::passes
