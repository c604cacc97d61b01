/* Names the variables, parameters and fluids that hold a snapshot's objects. */
#ifndef LANGUAGES_GUILE_HANDLER_HOLDERS_H
#define LANGUAGES_GUILE_HANDLER_HOLDERS_H

void guile_describe_heap(void);

#endif
