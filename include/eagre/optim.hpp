// Optimisers, gradient clipping and learning-rate schedules.
#pragma once

#include "eagre/optim/clip.hpp"
#include "eagre/optim/first_order.hpp"
#include "eagre/optim/optimizer.hpp"
