/* A file that is cut short under its mapping, at the worst moment. */
#include <sys/mman.h>
#include <unistd.h>

#include "symbols/mapped_file.h"
#include "tests/unit/unit.h"

static void read_byte(void *address)
{
    (void)*(volatile char *)address;
}

static void reading_survives_each_truncation(void **state)
{
    (void)state;
    struct mapped_file file;
    int fd = memfd_create("module", 0);
    void *bytes = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0);
    assert_true(bytes != MAP_FAILED);
    for (int round = 0; round < 3; round++) {
        assert_int_equal(ftruncate(fd, 1), 0);
        mapped_file_watch(&file, fd);
        assert_true(survive_truncation(read_byte, bytes));
        assert_false(mapped_file_has_changed(&file));
        assert_int_equal(ftruncate(fd, 0), 0);
        assert_false(survive_truncation(read_byte, bytes));
        assert_true(mapped_file_has_changed(&file));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(reading_survives_each_truncation)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
