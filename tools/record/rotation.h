/* --rotate, --keep and --push. The output's own name always holds the interval being recorded.
 * When a new file cannot be made, the current one goes on, so trouble here loses no samples. */
#ifndef TOOLS_RECORD_ROTATION_H
#define TOOLS_RECORD_ROTATION_H

#include "base/output_file.h"
#include "recorder/session.h"
#include "tools/record/archive.h"
#include "tools/record/options.h"
#include "tools/record/pusher.h"

struct rotation {
    struct recorder *recorder;
    struct output_file *output;
    uint64_t period_ns; /* 0 when the recording is one file */
    uint64_t due_ns;
    struct archive archive;
    struct pusher pusher;
    bool is_pushed, is_nameless; /* the current file */
    uint64_t unwritten_files;    /* since the last one that the disk had room for */
    bool has_told_of_files, has_told_of_pushes;
    uint64_t files, samples, lost_samples; /* finished so far */
};

/* Borrows its arguments. Call it before the output is opened and the environment is prepared. */
bool rotation_open(struct rotation *rotation, const struct record_options *options,
                   struct recorder *recorder, struct output_file *output, struct error *error);
/* Call once the output is open, just before the program starts. An earlier run's last interval
 * becomes a finished file, and the output then gets a new descriptor. */
bool rotation_start(struct rotation *rotation, struct error *error);

/* Call often. When it is time, ends the file with `outcome` and begins the next, and
 * returns true. */
bool rotation_step(struct rotation *rotation, const struct outcome *outcome);

/* Makes the current file whole. More may be recorded after it, and then it must be ended again. */
bool rotation_end_file(struct rotation *rotation, const struct outcome *outcome,
                       struct error *error);

/* For the last file, once nothing more can be added to it. */
void rotation_push_file(struct rotation *rotation);
/* Waits briefly for the last pushes, and says on stderr what did not arrive. */
void rotation_settle_pushes(struct rotation *rotation);
/* Waits for them longer, once nobody waits for the recorder. A blocked SIGTERM ends that. */
void rotation_finish_pushes(struct rotation *rotation);

#endif
