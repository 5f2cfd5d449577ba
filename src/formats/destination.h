// Finds out what a path leads to before anything is saved there: nothing yet, a file that can be
// replaced, or a stream that can only be written to. It follows links and changes nothing.
#ifndef LZ_FORMATS_DESTINATION_H
#define LZ_FORMATS_DESTINATION_H

#include <limits.h>
#include <stdbool.h>
#include <sys/stat.h>

typedef enum lz_destination_kind {
    LZ_DESTINATION_NEW,
    LZ_DESTINATION_FILE,
    LZ_DESTINATION_STREAM, // a pipe, a device, or an open descriptor such as /dev/stdout
} lz_destination_kind;

typedef struct lz_destination {
    lz_destination_kind kind;
    char path[PATH_MAX]; // at the end of any symbolic links
    struct stat file;    // zero if it is new
    struct stat folder;  // zero for a stream
} lz_destination;

// Gives 0, or the errno that says why nothing can be saved there.
int lz_find_destination(const char *path, lz_destination *destination);

// Whether saving to one would undo a save to the other, however the two were spelled. Two hard
// links do not collide, since each gets a new file, and neither do two streams.
bool lz_destinations_collide(const lz_destination *a, const lz_destination *b);

// Whether the file has been written or replaced since it was found.
bool lz_destination_has_changed(const lz_destination *destination);

#endif
