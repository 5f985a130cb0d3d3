#include "pr/token.h"

#include <string.h>

#include "base/proc.h"
#include "base/str.h"
#include "base/strv.h"
#include "base/url.h"

enum {
	GH_TIMEOUT_MS = 10 * 1000, /* a locked keyring makes gh wait */
	GH_OUTPUT_LIMIT = 64 * 1024,
};

static const char *const public_variables[] = { "GH_TOKEN", "GITHUB_TOKEN", NULL };
static const char *const enterprise_variables[] = { "GH_ENTERPRISE_TOKEN",
						    "GITHUB_ENTERPRISE_TOKEN", NULL };

/* White space around a token is a leftover of the file or the clipboard that it came from. */
static bool take(struct token *token, const char *text, const char *source)
{
	auto_free char *copy = str_dup(text ? text : "");
	const char *secret = str_trim(copy);

	if (!*secret)
		return false;
	token->secret = str_dup(secret);
	token->source = str_dup(source);
	return true;
}

static bool from_variables(struct token *token, const char *const *names)
{
	for (; *names; names++)
		if (take(token, getenv(*names), *names))
			return true;
	return false;
}

static bool from_gh(struct token *token, const char *host)
{
	AUTO(proc_result) result = { 0 };
	auto_strv env = { 0 };

	/* Only its stored login is wanted: gh would hand these out for other hosts as well. */
	strv_add_all(&env, proc_environ());
	for (const char *const *name = public_variables; *name; name++)
		strv_set_env(&env, *name, NULL);
	for (const char *const *name = enterprise_variables; *name; name++)
		strv_set_env(&env, *name, NULL);
	const struct proc_spec gh = {
		.argv = ARGV("gh", "auth", "token", "--hostname", host),
		.env = strv_argv(&env),
		.cwd = "/",
		.timeout_ms = GH_TIMEOUT_MS,
		.output_limit = GH_OUTPUT_LIMIT,
	};
	return proc_run(&gh, &result, NULL) == 0 && result.status == 0 &&
	       take(token, result.out.data, "`gh auth token`");
}

/* The name under which gh knows the host that serves an API. */
static const char *login_host(const char *origin)
{
	const char *host = strstr(origin, "://") + strlen("://");
	const char *parent = str_after(host, "api.");

	return parent && (str_eq(parent, "github.com") || str_ends(parent, ".ghe.com")) ? parent
											: host;
}

static int check_secret(const struct token *token, struct error *err)
{
	for (const char *at = token->secret; *at; at++)
		if ((unsigned char)*at <= ' ' || (unsigned char)*at > '~')
			return err_set(err,
				       "the token from %s holds a space, a line break or another "
				       "character that no token has: set it again",
				       token->source);
	return 0;
}

int token_for_github(const char *origin, const char *variable, struct token *token,
		     struct error *err)
{
	const char *host = login_host(origin);
	bool in_cloud = str_eq(origin, "https://api.github.com") || str_ends(host, ".ghe.com");
	const char *const *usual = in_cloud ? public_variables : enterprise_variables;
	const char *const *names = variable ? ARGV(variable) : usual;

	if (!from_variables(token, names) && !from_gh(token, host)) {
		token->source =
			str_format("set %s, or run `gh auth login --hostname %s`", names[0], host);
		return 0;
	}
	return check_secret(token, err);
}

/* A usual variable, and the one that says which host its token is for. */
struct bound_variable {
	const char *name;
	const char *host_variable;
	const char *usual_host;
};

/* The host may be written as a URL. Without a scheme it means https. */
static bool serves(const struct bound_variable *variable, const char *origin)
{
	const char *host = str_or(getenv(variable->host_variable), variable->usual_host);
	auto_free char *url = str_format("%s%s", strstr(host, "://") ? "" : "https://", host);
	auto_free char *own = url_origin(url);

	return str_eq(own, origin);
}

static int find_bound(const char *origin, const char *variable, const struct bound_variable *usual,
		      struct token *token, struct error *err)
{
	if (variable && take(token, getenv(variable), variable))
		return check_secret(token, err);
	for (const struct bound_variable *each = usual; !variable && each->name; each++)
		if (serves(each, origin) && take(token, getenv(each->name), each->name))
			return check_secret(token, err);
	if (variable || serves(usual, origin))
		token->source = str_format("set %s", str_or(variable, usual->name));
	else
		token->source = str_format("set %s and %s=%s, or give this forge a \"tokenEnv\" in "
					   "the settings",
					   usual->name, usual->host_variable, origin);
	return 0;
}

int token_for_gitlab(const char *origin, const char *variable, struct token *token,
		     struct error *err)
{
	static const struct bound_variable usual[] = {
		{ "GITLAB_TOKEN", "GITLAB_HOST", "gitlab.com" },
		{ 0 },
	};

	return find_bound(origin, variable, usual, token, err);
}

int token_for_gitea(const char *origin, const char *variable, struct token *token,
		    struct error *err)
{
	static const struct bound_variable usual[] = {
		{ "GITEA_TOKEN", "GITEA_HOST", "codeberg.org" },
		{ "FORGEJO_TOKEN", "FORGEJO_HOST", "codeberg.org" },
		{ 0 },
	};

	return find_bound(origin, variable, usual, token, err);
}

char *token_redact(const struct token *token, const char *text)
{
	auto_buf out = { 0 };

	for (const char *found; token->secret && (found = strstr(text, token->secret));) {
		buf_add(&out, text, (size_t)(found - text));
		buf_add_str(&out, "[token]");
		text = found + strlen(token->secret);
	}
	buf_add_str(&out, text);
	return buf_steal(&out);
}

void token_free(struct token *token)
{
	free(token->secret);
	free(token->source);
	*token = (struct token){ 0 };
}
