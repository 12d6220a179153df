// The kwscan command.
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "host/system.h"
#include "tools/cli/help.h"
#include "tools/cli/keywords.h"
#include "tools/cli/messages.h"
#include "tools/cli/session.h"
#include "tools/cli/signals.h"

enum {
    EXIT_DONE = 0,
    EXIT_NONE_SELECTED = 1,
    EXIT_ERROR = 2
};

static kws_status run_command(session *run, kws_error *error) {
    static kws_status (*const commands[])(session *, kws_error *) = {run_find,    run_grep,    run_count, run_redact,
                                                                     run_compile, run_inspect, run_bench};
    kws_dictionary *dictionary = nullptr;
    catch_signals();
    run->began = clock_seconds();
    TRY(load_dictionary(run->options, &dictionary, error));
    run->dictionary = dictionary;
    run->compile_seconds = clock_seconds() - run->began;
    kws_status status = commands[run->options->command](run, error);
    for (int i = 0; i < STREAM_COUNT; i++)
        output_close(&outputs[i]);
    kws_dictionary_free(dictionary);
    return status;
}

static kws_status obey(session *run, kws_error *error) {
    const options *given = run->options;
    if (given->help)
        print_help(given->command);
    else if (given->version)
        printf("kwscan %s\n", kws_version());
    else
        TRY(run_command(run, error));
    if (fflush(stdout) != 0 || ferror(stdout))
        return FAIL(error, KWS_ERROR_IO, "standard output: %s", strerror(errno));
    return KWS_OK;
}

static int exit_status(const session *run) {
    const options *given = run->options;
    if (given->command != COMMAND_GREP || given->help || given->version)
        return run->input_failed ? EXIT_ERROR : EXIT_DONE;
    if (run->input_failed && !(given->quiet && run->total.selected))
        return EXIT_ERROR;
    return run->total.selected ? EXIT_DONE : EXIT_NONE_SELECTED;
}

int main(int argc, char **argv) {
    options given;
    session run = {.options = &given};
    kws_error error;
    kws_status status = options_read(&given, argc, argv, &error);
    if (status == KWS_OK)
        status = obey(&run, &error);
    if (status != KWS_OK)
        complain("%s", error.message);
    options_free(&given);
    return status == KWS_OK ? exit_status(&run) : EXIT_ERROR;
}
