// Datasets, transforms of images, the loader that batches them, and a progress bar.
#pragma once

#include "eagre/data/adapters.hpp"
#include "eagre/data/dataset.hpp"
#include "eagre/data/image_datasets.hpp"
#include "eagre/data/image_transforms.hpp"
#include "eagre/data/loader.hpp"
#include "eagre/data/progress_bar.hpp"
