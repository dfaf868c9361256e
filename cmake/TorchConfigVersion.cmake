# The release of libtorch whose interface Eagre::torch follows, as in TORCH_VERSION. Whoever names this package's
# folder has chosen it, so it satisfies a request for any version.
set(PACKAGE_VERSION 2.14.0)
set(PACKAGE_VERSION_COMPATIBLE TRUE)
set(PACKAGE_VERSION_EXACT TRUE)
