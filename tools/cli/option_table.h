// Every command and option, once: the parser, --help, the manual page and shell completion all read these tables.
#pragma once

#include "tools/cli/options.h"

typedef struct command_text {
    const char *name, *arguments, *summary, *example;
} command_text;

// How an option is stored in its field of `options`.
typedef enum option_kind {
    OPTION_HEADING, // not an option: the title of those that follow
    OPTION_SET,     // the int becomes `value`
    OPTION_BITS,    // the int gains the bits of `value`
    OPTION_CHOICE,  // the int becomes the argument's place among the choices, from 1
    OPTION_COLOR,   // a choice whose argument may be left out
    OPTION_NUMBER,  // an int64_t of at least `value`
    OPTION_SIZE,    // the same, with an optional K, M or G
    OPTION_TEXT,
    OPTION_TEXTS,
    OPTION_SOURCE, // a keyword_source, which is a path if `value` is set
    OPTION_BOUNDARY,
    OPTION_DELIMITER,
    OPTION_DEVICE
} option_kind;

typedef struct option_text {
    const char *name;
    char letter;          // or 0
    const char *argument; // a placeholder in capitals, choices parted by |, or null
    unsigned commands;    // a bit for each command_id
    option_kind kind;
    size_t field;
    int value;
    const char *help;
} option_text;

#define MOST_OPTIONS 96

extern const char program_summary[], exit_summary[];
extern const command_text command_table[COMMAND_NONE];
extern const option_text option_table[];
extern const size_t option_count;

static inline bool option_applies(const option_text *option, command_id command) {
    return option->commands >> command & 1;
}
