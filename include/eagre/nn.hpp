// Modules: the base for a user's own, and the standard layers.
#pragma once

#include "eagre/nn/activation.hpp"
#include "eagre/nn/attention.hpp"
#include "eagre/nn/container.hpp"
#include "eagre/nn/convolution.hpp"
#include "eagre/nn/dropout.hpp"
#include "eagre/nn/init.hpp"
#include "eagre/nn/linear.hpp"
#include "eagre/nn/loss.hpp"
#include "eagre/nn/module.hpp"
#include "eagre/nn/normalization.hpp"
#include "eagre/nn/pooling.hpp"
#include "eagre/nn/recurrent.hpp"
#include "eagre/nn/reshaping.hpp"
#include "eagre/nn/transformer.hpp"
