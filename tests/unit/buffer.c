#include <criterion/criterion.h>

#include "automaton/buffer.h"

Test(buffer, keeps_its_contents_as_it_grows) {
    buffer numbers = {};
    for (int i = 0; i < 10000; i++)
        cr_assert_eq(buffer_append(&numbers, &i, sizeof i, nullptr), KWS_OK);
    cr_assert_eq(numbers.size, 10000 * sizeof(int));
    for (int i = 0; i < 10000; i++)
        cr_assert_eq(((int *)numbers.data)[i], i);
    buffer_free(&numbers);
}
