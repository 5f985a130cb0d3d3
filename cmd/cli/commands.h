/* The commands of this program. Each is defined in the file that has its name. */
#pragma once

#include "cmd/cli/command.h"

/* In the order of the help. These are the only lists: a new command needs a line in one. */
#define DAILY_COMMANDS(X)                                                                          \
	X(cmd_new)                                                                                 \
	X(cmd_run)                                                                                 \
	X(cmd_exec)                                                                                \
	X(cmd_list)                                                                                \
	X(cmd_board)                                                                               \
	X(cmd_show)                                                                                \
	X(cmd_diff)                                                                                \
	X(cmd_open)                                                                                \
	X(cmd_pr)                                                                                  \
	X(cmd_feedback)                                                                            \
	X(cmd_cleanup)                                                                             \
	X(cmd_rm)                                                                                  \
	X(cmd_restore)
#define FINISH_COMMANDS(X)                                                                         \
	X(cmd_checkpoints)                                                                         \
	X(cmd_undo)                                                                                \
	X(cmd_fork)                                                                                \
	X(cmd_update)                                                                              \
	X(cmd_compare)                                                                             \
	X(cmd_check)                                                                               \
	X(cmd_land)
#define AGENT_COMMANDS(X)                                                                          \
	X(cmd_attach)                                                                              \
	X(cmd_screen)                                                                              \
	X(cmd_logs)                                                                                \
	X(cmd_wait)                                                                                \
	X(cmd_send)                                                                                \
	X(cmd_queue)                                                                               \
	X(cmd_stop)                                                                                \
	X(cmd_batch)                                                                               \
	X(cmd_login)                                                                               \
	X(cmd_handoff)                                                                             \
	X(cmd_mcp)                                                                                 \
	X(cmd_notify)
#define SANDBOX_COMMANDS(X)                                                                        \
	X(cmd_policy)                                                                              \
	X(cmd_denials)                                                                             \
	X(cmd_audit)                                                                               \
	X(cmd_allow)                                                                               \
	X(cmd_requests)                                                                            \
	X(cmd_approve)                                                                             \
	X(cmd_reject)                                                                              \
	X(cmd_request)                                                                             \
	X(cmd_probe)
#define TREE_COMMANDS(X)                                                                           \
	X(cmd_path)                                                                                \
	X(cmd_cd)                                                                                  \
	X(cmd_fetch)                                                                               \
	X(cmd_du)                                                                                  \
	X(cmd_pin)                                                                                 \
	X(cmd_unpin)                                                                               \
	X(cmd_adopt)
#define SETUP_COMMANDS(X)                                                                          \
	X(cmd_config)                                                                              \
	X(cmd_trust)                                                                               \
	X(cmd_schedule)                                                                            \
	X(cmd_doctor)                                                                              \
	X(cmd_completion)                                                                          \
	X(cmd_shell_init)                                                                          \
	X(cmd_help)
#define HIDDEN_COMMANDS(X)                                                                         \
	X(cmd_complete)                                                                            \
	X(cmd_manual)                                                                              \
	X(cmd_reference)                                                                           \
	X(cmd_probe_inside)                                                                        \
	X(cmd_export)                                                                              \
	X(cmd_emulate)                                                                             \
	X(cmd_flush)                                                                               \
	X(cmd_sign)                                                                                \
	X(cmd_git_remote)                                                                          \
	X(cmd_refill)                                                                              \
	X(cmd_set_up)                                                                              \
	X(cmd_supervise)                                                                           \
	X(cmd_batch_driver)                                                                        \
	X(cmd_batch_task)                                                                          \
	X(cmd_batch_node)                                                                          \
	X(cmd_upload_pack)
#define COMMANDS(X)                                                                                \
	DAILY_COMMANDS(X)                                                                          \
	FINISH_COMMANDS(X)                                                                         \
	AGENT_COMMANDS(X)                                                                          \
	SANDBOX_COMMANDS(X)                                                                        \
	TREE_COMMANDS(X)                                                                           \
	SETUP_COMMANDS(X)                                                                          \
	HIDDEN_COMMANDS(X)

#define COMMAND_DECLARATION(symbol) extern const struct command symbol;
COMMANDS(COMMAND_DECLARATION)

/* All of them, hidden ones too, ending with NULL. */
extern const struct command *const commands[];

/* The commands that the help lists under one heading, ending with NULL. */
struct command_section {
	const char *title;
	const struct command *const *commands;
};

/* Every command that is not hidden is in one of these. The last has no title. */
extern const struct command_section command_sections[];

/* The program itself, with the options that stand before a command's name. It cannot be run. */
extern const struct command commands_root;

/* An unknown name is a usage error that suggests the nearest. */
int commands_find(const char *name, const struct command **found, struct error *err);
/* The usage error for a word with a dash that stands where the command's name should. */
int commands_unknown_option(const char *written, struct error *err);
