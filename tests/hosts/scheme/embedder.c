/* Embeds Guile without its shell, and evaluates its argument. */
#include <libguile.h>

int main(int count, char **arguments)
{
    scm_init_guile();
    scm_c_eval_string(arguments[count - 1]);
    return 0;
}
