// Datasets, the loader that batches them, and a progress bar.
#pragma once

#include "eagre/data/dataset.hpp"
#include "eagre/data/loader.hpp"
#include "eagre/data/progress_bar.hpp"
