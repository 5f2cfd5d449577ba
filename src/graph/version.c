// Gives the version that the library was built as, which may differ from that of the headers in
// use.
#include <lazuli/types.h>

#define QUOTE(text) #text
#define VERSION(major, minor, patch) QUOTE(major) "." QUOTE(minor) "." QUOTE(patch)

const char *lz_version(void) {
    return VERSION(LZ_VERSION_MAJOR, LZ_VERSION_MINOR, LZ_VERSION_PATCH);
}
