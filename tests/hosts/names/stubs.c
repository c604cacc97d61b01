/* Spends its time calling an empty function in a library, and in assembly that has no size. */
#include "host.h"

void unsized(long rounds);

__asm__(".text\n"
        ".globl unsized\n"
        "unsized: .cfi_startproc\n"
        "1: dec %rdi\n"
        "jnz 1b\n"
        "ret\n"
        ".cfi_endproc\n");

int main(void)
{
    while (thread_seconds() < 0.4)
        for (int i = 0; i < 100000; i++)
            KEEP(GC_get_version() + GC_get_gc_no());
    double start = thread_seconds();
    while (thread_seconds() < start + 0.3)
        unsized(1000000);
    printf("unsized %f\n", thread_seconds() - start);
    return 0;
}
