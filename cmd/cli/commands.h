/* The commands of this program. Each is defined in the file that has its name. */
#pragma once

#include "cmd/cli/command.h"

/* In the order of the help. This is the only list: a new command needs one line here. */
#define COMMANDS(X)                                                                                \
	X(cmd_new)                                                                                 \
	X(cmd_run)                                                                                 \
	X(cmd_exec)                                                                                \
	X(cmd_attach)                                                                              \
	X(cmd_logs)                                                                                \
	X(cmd_wait)                                                                                \
	X(cmd_stop)                                                                                \
	X(cmd_send)                                                                                \
	X(cmd_queue)                                                                               \
	X(cmd_notify)                                                                              \
	X(cmd_login)                                                                               \
	X(cmd_handoff)                                                                             \
	X(cmd_list)                                                                                \
	X(cmd_show)                                                                                \
	X(cmd_path)                                                                                \
	X(cmd_cd)                                                                                  \
	X(cmd_diff)                                                                                \
	X(cmd_du)                                                                                  \
	X(cmd_pin)                                                                                 \
	X(cmd_unpin)                                                                               \
	X(cmd_fetch)                                                                               \
	X(cmd_pr)                                                                                  \
	X(cmd_rm)                                                                                  \
	X(cmd_restore)                                                                             \
	X(cmd_cleanup)                                                                             \
	X(cmd_schedule)                                                                            \
	X(cmd_adopt)                                                                               \
	X(cmd_policy)                                                                              \
	X(cmd_probe)                                                                               \
	X(cmd_denials)                                                                             \
	X(cmd_allow)                                                                               \
	X(cmd_request)                                                                             \
	X(cmd_requests)                                                                            \
	X(cmd_approve)                                                                             \
	X(cmd_reject)                                                                              \
	X(cmd_config)                                                                              \
	X(cmd_trust)                                                                               \
	X(cmd_doctor)                                                                              \
	X(cmd_completion)                                                                          \
	X(cmd_shell_init)                                                                          \
	X(cmd_help)                                                                                \
	X(cmd_complete)                                                                            \
	X(cmd_manual)                                                                              \
	X(cmd_probe_inside)                                                                        \
	X(cmd_export)                                                                              \
	X(cmd_flush)                                                                               \
	X(cmd_git_remote)                                                                          \
	X(cmd_refill)                                                                              \
	X(cmd_supervise)                                                                           \
	X(cmd_upload_pack)

#define COMMAND_DECLARATION(symbol) extern const struct command symbol;
COMMANDS(COMMAND_DECLARATION)

/* All of them, hidden ones too, ending with NULL. */
extern const struct command *const commands[];

/* The program itself, with the options that stand before a command's name. It cannot be run. */
extern const struct command commands_root;

/* An unknown name is a usage error that suggests the nearest. */
int commands_find(const char *name, const struct command **found, struct error *err);
/* The usage error for a word with a dash that stands where the command's name should. */
int commands_unknown_option(const char *written, struct error *err);
