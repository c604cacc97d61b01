/* Which file is mapped where in each image. A file is opened as soon as it is heard of, since it
 * may be deleted soon. */
#ifndef RECORDER_IMAGE_MAPPINGS_H
#define RECORDER_IMAGE_MAPPINGS_H

#include "recorder/image/given_names.h"
#include "recorder/image/image.h"
#include "symbols/static_collector.h"

/* An ELF file, shared by the images that map it. */
struct object_file {
    uint32_t module;                   /* in the catalog */
    uint32_t roles;                    /* of all its functions */
    uint32_t runtimes;                 /* that it is, for the rules of naming */
    struct static_collector collector; /* if some process has found one in it */
    const char *path;
    struct symbols *symbols;
    bool is_missing, is_partial; /* see module_file.h */
    struct map places;
    struct given_names given;
    unsigned users;
};

struct mapping {
    uint64_t start, end, bias;
    struct object_file *file;
};

void image_map_module(struct image *image, const struct module_message *module, const char *path);
void image_unmap_module(struct image *image, uint64_t start);
const struct mapping *image_mapping_at(const struct image *image, uint64_t address);
/* Says why some of its names or lines are missing, if they are. Call it after a lookup. */
void object_file_warn(struct recorder *recorder, struct object_file *file);
void object_files_free(struct recorder *recorder);

#endif
