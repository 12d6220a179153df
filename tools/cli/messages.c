#include "tools/cli/messages.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "host/system.h"
#include "host/write/text.h"

constexpr double QUIET_SECONDS = 1.0;
constexpr double REDRAW_SECONDS = 0.1;
#define WIPE_LINE "\r\33[K"

enum {
    MESSAGE_BYTES = 1024,
    BAR_WIDTH = 24,
    TRICKLE_BYTES = 1 << 20 // a pipe that has brought less is being followed, not worked through
};

static atomic_bool bar_is_shown;

void hide_progress(void) {
    if (atomic_exchange(&bar_is_shown, false))
        (void)!write(STDERR_FILENO, WIPE_LINE, strlen(WIPE_LINE));
}

void complain(const char *format, ...) {
    char message[MESSAGE_BYTES], safe[MESSAGE_BYTES * ESCAPE_GROWTH];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    for (char *line_end; (line_end = strchr(message, '\n'));)
        *line_end = ' ';
    int size = put_escaped(safe, message, strlen(message), STYLE_TERMINAL) - safe;
    hide_progress();
    fprintf(stderr, "kwscan: %.*s\n", size, safe);
}

void show_progress(int64_t done, int64_t total, int64_t text_bytes, double began) {
    static _Atomic double next_draw = QUIET_SECONDS;
    double seconds = clock_seconds() - began;
    if (seconds < next_draw || (total < 0 && text_bytes < TRICKLE_BYTES))
        return;
    next_draw = seconds + REDRAW_SECONDS;
    if (!isatty(STDERR_FILENO))
        return;
    double megabytes = text_bytes / 1e6;
    bar_is_shown = true;
    if (total <= 0 || done <= 0) {
        fprintf(stderr, WIPE_LINE "%.0f MB, %.0f MB/s", megabytes, megabytes / seconds);
        return;
    }
    double share = MIN((double)done / total, 1);
    char bar[BAR_WIDTH + 1] = {};
    memset(bar, '-', BAR_WIDTH);
    memset(bar, '#', share * BAR_WIDTH);
    fprintf(stderr, WIPE_LINE "[%s] %3.0f%%  %.0f MB, %.0f MB/s, %.0f s left", bar, 100 * share, megabytes,
            megabytes / seconds, seconds / share - seconds);
}
