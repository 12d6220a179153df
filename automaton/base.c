#include "automaton/base.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void describe_error(kws_error *error, kws_status status, const char *format, ...) {
    if (!error)
        return;
    va_list arguments;
    va_start(arguments, format);
    error->status = status;
    (void)vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    for (char *at = error->message; (at = strpbrk(at, "\n\r"));) // from text that it quotes
        *at = ' ';
}
