// Optimisers, gradient clipping, learning-rate schedules and averages of weights.
#pragma once

#include "eagre/optim/average.hpp"
#include "eagre/optim/clip.hpp"
#include "eagre/optim/first_order.hpp"
#include "eagre/optim/lbfgs.hpp"
#include "eagre/optim/matrix_wise.hpp"
#include "eagre/optim/optimizer.hpp"
#include "eagre/optim/schedule.hpp"
