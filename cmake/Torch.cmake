# Eagre::torch: libtorch's interface over Eagre's public one. Its headers have a folder of their own, so that only
# what links it sees them.

set(eagre_torch_headers ${PROJECT_SOURCE_DIR}/toolkit/torch/include)

# Each of libtorch's other headers that programs name stands for all of <torch/torch.h>.
set(eagre_torch_aliases ${PROJECT_BINARY_DIR}/torch-aliases)
set(torch_modules
  activation batchnorm container/any container/functional container/moduledict container/modulelist
  container/sequential conv dropout embedding linear loss normalization padding pooling rnn transformer upsampling)
list(TRANSFORM torch_modules PREPEND nn/modules/)
set(torch_aliases ${torch_modules}
  all arg autograd cuda enum expanding_array extension fft linalg mps ordered_dict script serialize special types
  utils version
  csrc/api/include/torch/torch csrc/api/include/torch/types csrc/autograd/autograd csrc/autograd/custom_function
  csrc/autograd/grad_mode csrc/autograd/variable
  data data/dataloader data/dataloader_options data/datasets data/datasets/base data/datasets/mnist data/example
  data/datasets/tensor data/samplers data/transforms data/transforms/stack data/transforms/tensor
  nn nn/cloneable nn/functional nn/init nn/module nn/modules nn/options nn/pimpl nn/utils
  nn/options/activation nn/options/conv nn/options/linear nn/utils/clip_grad nn/utils/rnn
  optim optim/adam optim/adamw optim/optimizer optim/rmsprop optim/schedulers/lr_scheduler optim/schedulers/step_lr optim/sgd
  serialize/archive serialize/input-archive serialize/output-archive)
list(TRANSFORM torch_aliases PREPEND torch/)
foreach(header IN LISTS torch_aliases ITEMS
    ATen/ATen ATen/Context ATen/Functions ATen/Parallel ATen/Tensor ATen/TensorIndexing ATen/ArrayRef
    ATen/ScalarType ATen/autocast_mode ATen/core/Reduction ATen/core/Tensor ATen/core/grad_mode
    c10/core/Device c10/core/DeviceType c10/core/InferenceMode c10/core/ScalarType c10/core/TensorOptions
    c10/util/ArrayRef c10/util/Exception c10/util/Optional c10/util/irange)
  file(CONFIGURE OUTPUT ${eagre_torch_aliases}/${header}.h CONTENT "#include <torch/torch.h>\n")
endforeach()

add_library(eagre_torch_objects OBJECT ${torch_sources})
eagre_library_options(eagre_torch_objects)
target_include_directories(eagre_torch_objects PUBLIC ${eagre_torch_headers} ${eagre_torch_aliases})

# It is always static: it has no state of its own to share, and a program links only the layers that it uses.
add_library(eagre_torch STATIC $<TARGET_OBJECTS:eagre_torch_objects>)
add_library(Eagre::torch ALIAS eagre_torch)
add_dependencies(eagre_libraries eagre_torch)
target_link_libraries(eagre_torch PUBLIC eagre)
target_include_directories(eagre_torch INTERFACE
  $<BUILD_INTERFACE:${eagre_torch_headers}> $<BUILD_INTERFACE:${eagre_torch_aliases}>)
set_target_properties(eagre_torch PROPERTIES EXPORT_NAME torch LINKER_LANGUAGE CXX)
