// Optimisers, gradient clipping and learning-rate schedules.
#pragma once

#include "eagre/optim/clip.hpp"
#include "eagre/optim/first_order.hpp"
#include "eagre/optim/lbfgs.hpp"
#include "eagre/optim/optimizer.hpp"
#include "eagre/optim/schedule.hpp"
