/* Options that make no sense together are refused, so that none is silently without effect. */
#ifndef TOOLS_REPORT_CONFLICTS_H
#define TOOLS_REPORT_CONFLICTS_H

#include "tools/report/command.h"

/* Text or JSON, which is the view's own; the other formats have their own content. */
bool writes_table(const struct report_options *options);
/* Whether the report holds exact calls and no samples. */
bool writes_only_calls(const struct report_options *options);
/* Whether it shows exact calls beside samples, with a filter that only the samples can follow. */
bool filters_miss_calls(const struct report_options *options);

/* For a command whose view and exporter are chosen. */
bool refuse_conflicts(const struct command *command, struct error *error);

#endif
