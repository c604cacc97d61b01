/* The pieces of a profile that several reports write as JSON. */
#ifndef REPORTS_COMMON_JSON_PROFILE_H
#define REPORTS_COMMON_JSON_PROFILE_H

#include "analysis/model/frames.h"
#include "base/json.h"

/* The members "name", "file", "line" and "module". */
void json_function(struct json *json, const struct profile *profile, uint32_t function);
/* The member "stack": names, root first. False when memory ran out. */
bool json_stack(struct json *json, const struct profile *profile, struct frame_style style,
                uint32_t stack);
void json_labels(struct json *json, const char *key, const struct context *context);

#endif
