/* The types of a profile's objects, sampled or in a snapshot, under one set of numbers. */
#ifndef ANALYSIS_HEAP_TYPE_LIST_H
#define ANALYSIS_HEAP_TYPE_LIST_H

#include "analysis/model/profile.h"
#include "base/pattern.h"

enum type_source {
    TYPE_RECORDED,  /* a plugin named it */
    TYPE_GUESSED,   /* a plugin knew only its number; the name is from where it is allocated */
    TYPE_BY_SIZE,   /* a size class, named with its commonest allocating function */
    TYPE_COLLECTOR, /* what only the collector's own data leads to, such as its free lists */
};

struct object_type {
    const char *key; /* as recorded: "pair", "?12", "48 B" */
    const char *name;
    enum type_source source;
    uint32_t owner; /* for "T data", the storage of objects of type T; otherwise 0 */
};

/* Entry 0 is none. A zeroed list is empty. */
struct type_list {
    ARRAY(struct object_type) entries;
    struct map by_key;
    ARRAY(uint32_t) by_context; /* of its sampled objects; 0 for a context without any */
    struct map by_stack;        /* for those that a snapshot shows to allocate some type's data */
};

/* These return a type's number, or 0 when memory ran out. */
uint32_t type_list_add(struct type_list *list, struct profile *profile, const char *key);
uint32_t type_list_add_data(struct type_list *list, struct profile *profile, uint32_t owner);
uint32_t type_list_add_size(struct type_list *list, struct profile *profile, uint32_t size_class);
uint32_t type_list_add_collector(struct type_list *list, struct profile *profile);
/* Fills `by_context`. False when memory ran out. */
bool type_list_add_contexts(struct type_list *list, struct profile *profile);

/* For a row of allocated or live bytes. */
uint32_t type_of_weight(const struct type_list *list, const struct weight *weight);
/* By type, whether its name matches; from malloc, and NULL when memory ran out. */
bool *types_matching(const struct type_list *list, const struct pattern *pattern);
/* What is the same for a type in another profile of the program. */
const char *type_identity(const struct object_type *type);
void type_list_free(struct type_list *list);

#endif
