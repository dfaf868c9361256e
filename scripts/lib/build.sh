# shellcheck shell=bash
# Chooses and installs a set of dependencies, then configures and builds a tree against it.
#
# EAGRE_DEPS        conda, system, or the path of a prefix that already holds the dependencies
# EAGRE_CMAKE_ARGS  more arguments for CMake
source "$(dirname "${BASH_SOURCE[0]}")/packages.sh"

conda_libraries=('onednn=3.13.4=threadpool*' tbb-devel=2023.1.0 eigen=5.0.1 libhwy=1.4.0 zlib=1.3.2 libpng=1.6.59
  libjpeg-turbo=3.2.0 libzip=1.12.1 libexif=0.6.26 libutf8proc=2.11.3 libiconv=1.18
  nlohmann_json=3.12.0 fast_float=8.1.0 cli11=2.7.2 pcre2=10.47 catch2=3.16.0)
conda_mpi=openmpi=5.0.11
conda_onnx=libonnx=1.22.0
debian_libraries=(libdnnl-dev libtbb-dev libeigen3-dev libhwy-dev zlib1g-dev libpng-dev libjpeg-dev
  libzip-dev libexif-dev libutf8proc-dev nlohmann-json3-dev libfast-float-dev libcli11-dev libpcre2-dev catch2)
debian_mpi=(libopenmpi-dev openmpi-bin)
debian_onnx=(libonnx-dev libprotobuf-dev)
oldest_cmake=3.25

# Lets ccache share objects between the trees of a checkout, and take those that use a precompiled header.
export CCACHE_BASEDIR=${CCACHE_BASEDIR:-$root} CCACHE_SLOPPINESS=${CCACHE_SLOPPINESS:-pch_defines,time_macros}

has_recent_cmake() {
  has cmake && printf '%s\n' "$oldest_cmake" "$(cmake --version | sed -n '1s/.* //p')" | sort -C -V
}

# The tools are taken from conda-forge only where the system lacks them, which needs no root.
install_conda_set() {
  local tools=()
  has_recent_cmake || tools+=("cmake>=$oldest_cmake")
  has ninja || tools+=(ninja)
  conda_install "$deps" "${conda_libraries[@]}" "${tools[@]}" || return
  ((${#tools[@]} == 0)) || PATH=$deps/bin:$PATH
  prefix=$deps
}

install_system_set() {
  local tools=()
  has "${CXX:-c++}" || tools+=(g++)
  has cmake || tools+=(cmake)
  has ninja || tools+=(ninja-build)
  # Without apt, CMake finds what the system has and names what it lacks.
  if has apt-get; then apt_install "${tools[@]}" "${debian_libraries[@]}"; fi
}

install_best_set() {
  if conda_has "$deps" "${conda_libraries[@]}" || conda_client >/dev/null; then
    install_conda_set && return
    say "conda-forge's packages are not available; using the system's (EAGRE_DEPS=system skips the attempt)"
  fi
  install_system_set
}

# Installs what a build needs, and sets `prefix` to where the libraries are: empty for the system's.
install_dependencies() {
  prefix=
  case ${EAGRE_DEPS:-} in
    '') install_best_set ;;
    conda) install_conda_set || die "EAGRE_DEPS=conda needs micromamba, mamba or conda, and: ${conda_libraries[*]}" ;;
    system) install_system_set ;;
    /*) prefix=$EAGRE_DEPS ;;
    *) die "EAGRE_DEPS is '$EAGRE_DEPS'; expected conda, system or the absolute path of a prefix" ;;
  esac
  need "${CXX:-c++}" g++
  need cmake
  need ninja ninja-build
  has_recent_cmake || die "install CMake $oldest_cmake or newer"
}

install_mpi() {
  if [[ $prefix == "$deps" ]]; then
    conda_install "$deps" "${conda_libraries[@]}" "$conda_mpi" ||
      die "could not install $conda_mpi from conda-forge; EAGRE_DEPS=system uses the system's MPI"
  elif ! has mpicxx || ! has mpiexec; then
    apt_install "${debian_mpi[@]}"
  fi
}

has_header() { [[ -f $prefix/include/$1 || -f /usr/include/$1 || -f /usr/local/include/$1 ]]; }

# The conda set takes ONNX only from itself.
has_onnx() {
  if [[ $prefix == "$deps" ]]; then
    conda_has "$deps" "$conda_onnx"
  else
    has_header onnx/onnx_pb.h && has_header google/protobuf/message.h
  fi
}

install_onnx() {
  if [[ $prefix == "$deps" ]]; then
    conda_install "$deps" "${conda_libraries[@]}" "$conda_onnx" ||
      die "could not install $conda_onnx from conda-forge; EAGRE_DEPS=system uses the system's ONNX"
  elif ! has_onnx; then
    apt_install "${debian_onnx[@]}"
  fi
}

# Prints the CMake arguments that select the dependencies, one a line. The conda set takes MPI only from itself.
dependency_arguments() {
  echo "-DCMAKE_PREFIX_PATH=$prefix"
  if has_onnx; then echo -DEAGRE_ONNX=ON; else echo -DEAGRE_ONNX=OFF; fi
  if [[ $prefix != "$deps" ]]; then
    if has mpicxx; then echo -DEAGRE_MPI=ON; else echo -DEAGRE_MPI=OFF; fi
  elif conda_has "$deps" "$conda_mpi"; then
    printf '%s\n' -DEAGRE_MPI=ON "-DMPI_CXX_COMPILER=$deps/bin/mpicxx" "-DMPIEXEC_EXECUTABLE=$deps/bin/mpiexec"
  else
    echo -DEAGRE_MPI=OFF
  fi
}

# configure TREE [CMAKE_ARGUMENT...]: starts afresh when the arguments differ from the last time's, so that
# nothing found in one set of dependencies lingers in a build against the other.
configure() {
  local tree=$1 arguments extra
  shift
  mapfile -t arguments <<<"$(dependency_arguments)"
  read -ra extra <<<"${EAGRE_CMAKE_ARGS:-}"
  if has ccache; then arguments+=(-DCMAKE_CXX_COMPILER_LAUNCHER=ccache); fi
  arguments+=(-DEAGRE_WARNINGS_AS_ERRORS=ON "$@" "${extra[@]}")

  local record=$tree/configured-with settings="$root ${CXX:-} ${arguments[*]}"
  [[ -f $tree/build.ninja && -f $record && $(<"$record") == "$settings" ]] && return
  say "Configuring $tree with the dependencies in ${prefix:-the system}"
  rm -f "$record"
  cmake --fresh -S "$root" -B "$tree" -G Ninja "${arguments[@]}" | sed -n 's/^-- Eagre: /    /p' >&2
  echo "$settings" >"$record"
}

# build TREE TARGET...
build() {
  say "Building ${*:2}"
  cmake --build "$1" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "${@:2}" >&2
}

# Installs what is missing and builds the given targets in build/.
set_up_and_build() {
  install_dependencies
  configure "$root/build"
  build "$root/build" "$@"
}

# run_tests TREE [CTEST_ARGUMENT...]
run_tests() { ctest --test-dir "$1" --output-on-failure --no-tests=error --parallel "$(nproc)" "${@:2}"; }

# set_up_and_build_with_mpi TARGET...
set_up_and_build_with_mpi() {
  install_dependencies
  install_mpi
  configure "$root/build"
  build "$root/build" "$@"
}

# exec_on_ranks COUNT PROGRAM [ARGUMENT...]: becomes the launcher of the MPI that build/ was configured with.
exec_on_ranks() {
  local launcher
  launcher=$(sed -n 's/^MPIEXEC_EXECUTABLE:[A-Z]*=//p' "$root/build/CMakeCache.txt")
  exec "$root/scripts/lib/on-this-host" "$launcher" -n "$@"
}
