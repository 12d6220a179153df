#include "tools/cli/signals.h"

#include <signal.h>
#include <unistd.h>

#include "host/write/text.h"
#include "tools/cli/messages.h"

enum {
    NAME_BYTES = 512
};

output outputs[STREAM_COUNT];
static _Atomic(const char *) place_name;
static _Atomic int64_t place_line;

void note_place(const char *name, int64_t line) {
    place_line = line;
    place_name = name;
}

static void tell_place(void) {
    char message[NAME_BYTES * ESCAPE_GROWTH + 64];
    char *end = stpcpy(message, "kwscan: ");
    const char *name = place_name;
    if (name) {
        end = put_escaped(end, name, strnlen(name, NAME_BYTES), STYLE_TERMINAL);
        end = stpcpy(put_integer(stpcpy(end, ":"), place_line), ": ");
    }
    end = stpcpy(end, "interrupted\n");
    (void)!write(STDERR_FILENO, message, end - message);
}

static void end_on_signal(int number) {
    for (int i = 0; i < STREAM_COUNT; i++)
        output_remove_draft(&outputs[i]);
    hide_progress();
    if (number != SIGPIPE)
        tell_place();
    signal(number, SIG_DFL);
    raise(number);
}

void catch_signals(void) {
    static const int caught[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    for (size_t i = 0; i < COUNT_OF(caught); i++) {
        struct sigaction before;
        sigaction(caught[i], nullptr, &before);
        if (before.sa_handler != SIG_IGN || caught[i] == SIGPIPE) // nohup's choice stands
            sigaction(caught[i], &(struct sigaction){.sa_handler = end_on_signal}, nullptr);
    }
    signal(SIGXFSZ, SIG_IGN); // a write past the limit on file sizes then fails, as it does on a full disk
}
