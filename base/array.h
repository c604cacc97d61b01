/* The one growable array. A zeroed one is empty. Growth reports failure instead of aborting,
 * because the queries run inside the profiled program. */
#ifndef BASE_ARRAY_H
#define BASE_ARRAY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

/* `items` is the address of the array's pointer. */
bool array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size);

#define ARRAY_RESERVE(array, wanted)                                                               \
    ((wanted) <= (array)->capacity || array_grow(&(array)->items, &(array)->capacity, (wanted),    \
                                                 sizeof(__typeof__(*(array)->items))))

/* False when memory ran out. The value must not be read from the same array. */
#define ARRAY_PUSH(array, ...)                                                                     \
    (ARRAY_RESERVE(array, (array)->count + 1) &&                                                   \
     ((array)->items[(array)->count] = (__VA_ARGS__), (array)->count++, true))

#define ARRAY_EACH(item, array)                                                                    \
    for (__typeof__(*(array)->items) *item = (array)->items;                                       \
         (item) && (item) < (array)->items + (array)->count; (item)++)

#define ARRAY_SORT(array, compare)                                                                 \
    ((array)->count                                                                                \
         ? qsort((array)->items, (array)->count, sizeof(__typeof__(*(array)->items)), compare)     \
         : (void)0)

#define ARRAY_FREE(array)                                                                          \
    (free((array)->items), (array)->items = NULL, (array)->count = (array)->capacity = 0)

/* Binary search: leaves in `index` how many of `count` sorted items satisfy `is_before`, an
 * expression in `index` that holds for a leading run of them. */
#define PARTITION_POINT(index, count, is_before)                                                   \
    do {                                                                                           \
        size_t low_ = 0;                                                                           \
        for (size_t high_ = (count); low_ < high_;) {                                              \
            (index) = low_ + (high_ - low_) / 2;                                                   \
            if (is_before)                                                                         \
                low_ = (index) + 1;                                                                \
            else                                                                                   \
                high_ = (index);                                                                   \
        }                                                                                          \
        (index) = low_;                                                                            \
    } while (0)

/* For comparison functions: negative, zero or positive. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static inline int compare_rising_u64(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static inline int compare_falling_doubles(const void *a, const void *b)
{
    return COMPARE(*(const double *)b, *(const double *)a);
}

#endif
