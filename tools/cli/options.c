#include "tools/cli/options.h"

#include <getopt.h>
#include <limits.h>
#include <string.h>

#include "host/options.h"
#include "tools/cli/amount.h"
#include "tools/cli/option_table.h"

#define REFUSE(error, ...) FAIL(error, KWS_ERROR_ARGUMENT, __VA_ARGS__)
#define FIRST_LONG_CODE 256 // getopt_long gives this plus the option's place in the table

static kws_status refuse_value(const option_text *option, const char *wanted, const char *text, kws_error *error) {
    return REFUSE(error, "--%s takes %s, not '%s'", option->name, wanted, text);
}

static kws_status read_choice(const option_text *option, const char *text, size_t length, int *value,
                              kws_error *error) {
    const char *choice = option->argument;
    for (*value = 1; *choice; ++*value) {
        size_t choice_length = strcspn(choice, "|");
        if (choice_length == length && memcmp(choice, text, length) == 0)
            return KWS_OK;
        choice += choice_length + (choice[choice_length] == '|');
    }
    return refuse_value(option, option->argument, text, error);
}

static kws_status read_amount(const option_text *option, const char *text, int64_t *value, kws_error *error) {
    bool is_size = option->kind == OPTION_SIZE;
    if (read_number(text, is_size, value) && *value >= option->value)
        return KWS_OK;
    const char *number = option->value ? "a whole number from 1" : "a whole number";
    return refuse_value(option, is_size ? "a size such as 4096, 64K or 1G" : number, text, error);
}

static kws_status read_device(options *self, const option_text *option, const char *text, kws_error *error) {
    int64_t index = 0;
    size_t length = strcspn(text, ":");
    TRY(read_choice(option, text, length, &self->device, error));
    if (text[length] && (choice_of(self->device) != KWS_DEVICE_CUDA || !read_number(text + length + 1, false, &index) ||
                         index > INT_MAX))
        return refuse_value(option, "auto, cpu, cuda or cuda:N", text, error);
    self->device_index = index;
    return KWS_OK;
}

static kws_status read_boundary(options *self, const option_text *option, const char *text, kws_error *error) {
    int choice;
    TRY(read_choice(option, text, strlen(text), &choice, error));
    self->flags |= KWS_BOUNDARY_WORD << choice_of(choice);
    return KWS_OK;
}

static kws_status read_delimiter(options *self, const option_text *option, const char *text, kws_error *error) {
    if (strcmp(text, "tab") == 0 || strcmp(text, "\\t") == 0)
        text = "\t";
    if (strlen(text) != 1 || strchr("\"\r\n", *text) || (unsigned char)*text >= 0x80)
        return refuse_value(option, "one ASCII character or \"tab\"", text, error);
    self->delimiter = (unsigned char)*text;
    return KWS_OK;
}

static kws_status store(options *self, const option_text *option, const char *text, kws_error *error) {
    void *field = (char *)self + option->field;
    switch (option->kind) {
    case OPTION_BITS:
        *(int *)field |= option->value;
        return KWS_OK;
    case OPTION_COLOR:
    case OPTION_CHOICE:
        text = text ? text : "auto";
        return read_choice(option, text, strlen(text), field, error);
    case OPTION_NUMBER:
    case OPTION_SIZE:
        return read_amount(option, text, field, error);
    case OPTION_TEXT:
        if (*(const char **)field)
            return REFUSE(error, "--%s is given twice", option->name);
        *(const char **)field = text;
        return KWS_OK;
    case OPTION_TEXTS:
        return buffer_append(field, &text, sizeof text, error);
    case OPTION_SOURCE:
        return buffer_append(field, &(keyword_source){text, option->value}, sizeof(keyword_source), error);
    case OPTION_BOUNDARY:
        return read_boundary(self, option, text, error);
    case OPTION_DELIMITER:
        return read_delimiter(self, option, text, error);
    case OPTION_DEVICE:
        return read_device(self, option, text, error);
    default:
        *(int *)field = option->value;
        return KWS_OK;
    }
}

// Every command is given every option, so that one that belongs to another can be refused as such.
static void describe_to_getopt(char *letters, struct option *names) {
    letters = stpcpy(letters, "-:");
    for (size_t i = 0; i < option_count; i++) {
        const option_text *option = &option_table[i];
        int argument = option->kind == OPTION_COLOR ? optional_argument : option->argument != nullptr;
        if (option->name)
            *names++ = (struct option){option->name, argument, nullptr, FIRST_LONG_CODE + i};
        if (option->letter)
            letters = stpcpy(letters, (char[]){option->letter, option->argument ? ':' : 0, 0});
    }
    *names = (struct option){};
}

static const option_text *option_of(int code) {
    for (size_t i = 0; i < option_count; i++) {
        if (code && (code == option_table[i].letter || code == FIRST_LONG_CODE + (int)i))
            return &option_table[i];
    }
    return nullptr;
}

static kws_status refuse_option(const options *self, int code, const char *word, kws_error *error) {
    const option_text *option = option_of(optopt);
    const char *command = command_table[self->command].name;
    if (option)
        return REFUSE(error, "--%s takes %s", option->name, code == ':' ? option->argument : "no value");
    if (optopt)
        return REFUSE(error, "unknown option -%c; see kwscan %s --help", optopt, command);
    return REFUSE(error, "unknown option %s; see kwscan %s --help", word, command);
}

static kws_status read_options(options *self, int argc, char **argv, kws_error *error) {
    char letters[2 * MOST_OPTIONS];
    struct option names[MOST_OPTIONS];
    describe_to_getopt(letters, names);
    for (int code; (code = getopt_long(argc, argv, letters, names, nullptr)) != -1;) {
        const option_text *option = option_of(code);
        if (code == 1)
            TRY(buffer_append(&self->paths, &optarg, sizeof optarg, error));
        else if (!option)
            return refuse_option(self, code, argv[optind - 1], error);
        else if (option_applies(option, self->command))
            TRY(store(self, option, optarg, error));
        else if (code == 'h')
            self->help = true;
        else
            return REFUSE(error, "--%s is not an option of %s; see kwscan %s --help", option->name, argv[0], argv[0]);
    }
    return buffer_append(&self->paths, argv + optind, (argc - optind) * sizeof *argv, error);
}

static bool reads_standard_input(const options *self) {
    for (size_t i = 0; i < text_count(&self->paths); i++) {
        if (strcmp(text_at(&self->paths, i), "-") == 0)
            return true;
    }
    return !self->paths.size && !self->recursive;
}

static kws_status check_sources(const options *self, kws_error *error) {
    if (!self->sources.size)
        return REFUSE(error, "no keywords: give -f LIST or -e KEYWORD");
    bool takes_inputs = self->command != COMMAND_COMPILE && self->command != COMMAND_INSPECT;
    if (!takes_inputs && self->paths.size)
        return REFUSE(error, "%s reads no input, but '%s' is given; a list goes after -f",
                      command_table[self->command].name, text_at(&self->paths, 0));
    const keyword_source *sources = self->sources.data;
    for (size_t i = 0; takes_inputs && i < self->sources.size / sizeof *sources; i++) {
        if (sources[i].is_path && strcmp(sources[i].text, "-") == 0 && reads_standard_input(self))
            return REFUSE(error, "standard input cannot be both the list and the input");
    }
    return KWS_OK;
}

static kws_status check_combination(const options *self, kws_error *error) {
    const struct {
        bool holds;
        const char *message;
    } conflicts[] = {
        {self->fixed && (self->flags & KWS_REGEX), "give -E or -F, not both"},
        {self->out && self->out_dir, "give --out or --out-dir, not both"},
        {self->out_dir && reads_standard_input(self), "--out-dir needs inputs that have names, not standard input"},
        {self->out_dir && !*self->out_dir, "--out-dir needs a folder's name"},
        {self->command == COMMAND_COMPILE && !self->out, "compile needs --out FILE"},
        {self->rest && (self->quiet || self->list_files || self->only_matching),
         "--rest cannot go with -q, -l, -L or -o"},
        {self->quiet && (self->out || self->out_dir), "-q writes nothing, so it cannot go with --out or --out-dir"},
        {self->command == COMMAND_COUNT && self->key && self->by != BY_ROW, "count takes --key only with --by row"},
        {self->command == COMMAND_COUNT && self->select && !self->by, "count takes --select only with --by"},
    };
    for (size_t i = 0; i < COUNT_OF(conflicts); i++) {
        if (conflicts[i].holds)
            return REFUSE(error, "%s", conflicts[i].message);
    }
    return options_check(self->flags, error);
}

static kws_status read_command(options *self, const char *word, kws_error *error) {
    for (self->command = 0; self->command < COMMAND_NONE; self->command++) {
        if (strcmp(word, command_table[self->command].name) == 0)
            return KWS_OK;
    }
    self->help = strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0;
    self->version = strcmp(word, "--version") == 0 || strcmp(word, "-V") == 0;
    if (self->help || self->version)
        return KWS_OK;
    return REFUSE(error, "'%s' is not a command: begin with find, grep, count, redact, compile, inspect or bench",
                  word);
}

kws_status options_read(options *self, int argc, char **argv, kws_error *error) {
    *self = (options){.max_events = NO_LIMIT, .max_count = NO_LIMIT};
    if (argc < 2)
        return REFUSE(error, "no command: try kwscan find -e KEYWORD FILE, or see kwscan --help");
    TRY(read_command(self, argv[1], error));
    if (self->command == COMMAND_NONE)
        return self->help && argc > 2 && read_command(self, argv[2], error) != KWS_OK ? KWS_ERROR_ARGUMENT : KWS_OK;
    TRY(read_options(self, argc - 1, argv + 1, error));
    if (self->help || self->version)
        return KWS_OK;
    if (self->flags & KWS_BOUNDARY_ROW) // as in grep, -x overrides -w
        self->flags &= ~KWS_BOUNDARY_WORD;
    TRY(check_sources(self, error));
    return check_combination(self, error);
}

void options_free(options *self) {
    buffer_free(&self->sources);
    buffer_free(&self->allow);
    buffer_free(&self->paths);
    buffer_free(&self->columns);
}
