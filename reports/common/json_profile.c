#include "reports/common/json_profile.h"

void json_function(struct json *json, const struct profile *profile, uint32_t function)
{
    const struct function *entry = &profile->functions.items[function];
    json_text(json, "name", entry->name);
    json_text(json, "file", *entry->file ? entry->file : NULL);
    json_uint(json, "line", entry->line);
    json_text(json, "module", entry->module ? profile->modules.items[entry->module].path : NULL);
}

bool json_stack(struct json *json, const struct profile *profile, struct frame_style style,
                uint32_t stack)
{
    frame_list frames = {0};
    bool ok = stack_frames(profile, style, stack, &frames);
    json_open_array(json, "stack");
    ARRAY_EACH(frame, &frames)
        json_text(json, NULL, function_name(profile, (*frame)->function));
    json_close_array(json);
    ARRAY_FREE(&frames);
    return ok;
}

void json_labels(struct json *json, const char *key, const struct context *context)
{
    json_open_object(json, key);
    for (uint32_t i = 0; i < context->label_count; i++)
        json_text(json, context->labels[i].key, context->labels[i].value);
    json_close_object(json);
}
