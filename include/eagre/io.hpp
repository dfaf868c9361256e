// Reading and writing files.
#pragma once

#include "eagre/io/checkpoint.hpp"
#include "eagre/io/csv.hpp"
#include "eagre/io/idx.hpp"
#include "eagre/io/image.hpp"
#include "eagre/io/numpy.hpp"
#include "eagre/io/safetensors.hpp"
#include "eagre/io/summary_writer.hpp"
#include "eagre/io/text.hpp"
#include "eagre/io/weights.hpp"
