#include "tools/cli/help.h"

#include <stdio.h>
#include <string.h>

#include "tools/cli/option_table.h"

enum {
    HELP_COLUMN = 29,
    LINE_WIDTH = 80
};

static void print_wrapped(const char *text, int indent) {
    for (int column = indent; *text;) {
        int length = strcspn(text, " ");
        if (column > indent && column + 1 + length >= LINE_WIDTH)
            column = printf("\n%*s", indent, "") - 1;
        column += printf("%s%.*s", column > indent ? " " : "", length, text);
        text += length + (text[length] == ' ');
    }
    putchar('\n');
}

static void print_option(const option_text *option) {
    int column = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
    column += printf("--%s", option->name);
    if (option->argument)
        column += printf(option->kind == OPTION_COLOR ? "[=%s]" : " %s", option->argument);
    if (column + 2 > HELP_COLUMN) {
        putchar('\n');
        column = 0;
    }
    printf("%*s", HELP_COLUMN - column, "");
    print_wrapped(option->help, HELP_COLUMN);
}

static void print_commands(void) {
    printf("kwscan: ");
    print_wrapped(program_summary, strlen("kwscan: "));
    printf("\nUsage: kwscan COMMAND %s\n\n", command_table[COMMAND_FIND].arguments);
    for (int i = 0; i < COMMAND_NONE; i++)
        printf("  %-9s%s\n", command_table[i].name, command_table[i].summary);
    printf("\nWith no FILE, or with -, standard input is read.\nkwscan COMMAND --help lists a command's options.\n");
}

void print_help(command_id command) {
    if (command == COMMAND_NONE) {
        print_commands();
        return;
    }
    const command_text *text = &command_table[command];
    printf("Usage: kwscan %s %s\n%s.\n\n  %s\n", text->name, text->arguments, text->summary, text->example);
    const char *heading = nullptr;
    for (size_t i = 0; i < option_count; i++) {
        const option_text *option = &option_table[i];
        if (option->kind == OPTION_HEADING)
            heading = option->help;
        if (option->kind == OPTION_HEADING || !option_applies(option, command))
            continue;
        if (heading)
            printf("\n%s:\n", heading);
        heading = nullptr;
        print_option(option);
    }
    putchar('\n');
    print_wrapped(exit_summary, 0);
}
