/* How each kind of program inside is told about the proxy. */
#include "base/str.h"
#include "sessions/gateway/network/network.h"

void network_env(struct strv *env)
{
	auto_free char *url = str_format("http://127.0.0.1:%d", NETWORK_PROXY_PORT);
	const char *const *proxies =
		ARGV("http_proxy", "HTTP_PROXY", "https_proxy", "HTTPS_PROXY", "all_proxy",
		     "ALL_PROXY", "YARN_HTTP_PROXY", "YARN_HTTPS_PROXY");
	auto_free char *java = str_format("-Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort=%d "
					  "-Dhttps.proxyHost=127.0.0.1 -Dhttps.proxyPort=%d "
					  "-Daether.connector.http.useSystemProperties=true%s%s",
					  NETWORK_PROXY_PORT, NETWORK_PROXY_PORT,
					  strv_get_env(env, "JAVA_TOOL_OPTIONS") ? " " : "",
					  str_or(strv_get_env(env, "JAVA_TOOL_OPTIONS"), ""));

	/* Offline too: a refusal with its reason is of more use than a failed lookup. */
	for (; *proxies; proxies++)
		strv_set_env(env, *proxies, url);
	strv_set_env(env, "no_proxy", "localhost,127.0.0.1,::1,0.0.0.0");
	strv_set_env(env, "NO_PROXY", "localhost,127.0.0.1,::1,0.0.0.0");
	strv_set_env(env, "NODE_USE_ENV_PROXY", "1");
	strv_set_env(env, "JAVA_TOOL_OPTIONS", java);
}
