#include "worktree/git/hash.h"

#include <nettle/version.h>
#include <pthread.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/dynlib.h"

#define NETTLE_FUNCTIONS(X)                                                                        \
	X(nettle_sha1_init)                                                                        \
	X(nettle_sha1_update)                                                                      \
	X(nettle_sha1_digest)                                                                      \
	X(nettle_sha256_init)                                                                      \
	X(nettle_sha256_update)                                                                    \
	X(nettle_sha256_digest)
#define SYMBOL(function) DYNLIB_SYMBOL(struct nettle, function)

#if NETTLE_VERSION_MAJOR >= 4
#define DIGEST_ARGUMENTS(length, result) (result)
#else
#define DIGEST_ARGUMENTS(length, result) (length), (result)
#endif

static struct nettle {
	NETTLE_FUNCTIONS(DYNLIB_MEMBER)
} nettle;
static struct error failure;

static void load(void)
{
	static const struct dynlib_symbol symbols[] = { NETTLE_FUNCTIONS(SYMBOL) };

	dynlib_load(NETTLE_SONAME, symbols, ARRAY_LEN(symbols), &nettle, &failure);
}

int hash_load(struct error *err)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load);
	return failure.message ? err_set(err, "%s", failure.message) : 0;
}

void hash_start(struct hash *hash, size_t bytes)
{
	hash->bytes = bytes;
	if (bytes == SHA1_DIGEST_SIZE)
		nettle.nettle_sha1_init(&hash->sha1);
	else
		nettle.nettle_sha256_init(&hash->sha256);
}

void hash_start_object(struct hash *hash, size_t bytes, const char *type, uint64_t size)
{
	char digits[sizeof(" 18446744073709551615")];
	char *first = digits + sizeof(digits);

	*--first = '\0';
	do
		*--first = (char)('0' + size % 10);
	while (size /= 10);
	*--first = ' ';
	hash_start(hash, bytes);
	hash_add(hash, type, strlen(type));
	hash_add(hash, first, strlen(first) + 1);
}

void hash_add(struct hash *hash, const void *data, size_t len)
{
	if (hash->bytes == SHA1_DIGEST_SIZE)
		nettle.nettle_sha1_update(&hash->sha1, len, data);
	else
		nettle.nettle_sha256_update(&hash->sha256, len, data);
}

void hash_finish(struct hash *hash, uint8_t *result)
{
	if (hash->bytes == SHA1_DIGEST_SIZE)
		nettle.nettle_sha1_digest(&hash->sha1, DIGEST_ARGUMENTS(hash->bytes, result));
	else
		nettle.nettle_sha256_digest(&hash->sha256, DIGEST_ARGUMENTS(hash->bytes, result));
}

bool hash_is(struct hash *hash, const uint8_t *expected)
{
	uint8_t result[SHA256_DIGEST_SIZE];

	hash_finish(hash, result);
	return memcmp(result, expected, hash->bytes) == 0;
}

bool hash_file_is_blob(int fd, const uint8_t *blob, size_t bytes)
{
	char chunk[64 * 1024];
	struct hash hash;
	struct stat st;
	ssize_t got = 0;

	if (fstat(fd, &st) < 0 || !S_ISREG(st.st_mode))
		return false;
	hash_start_object(&hash, bytes, "blob", (uint64_t)st.st_size);
	for (off_t at = 0; (got = pread(fd, chunk, sizeof(chunk), at)) > 0; at += got)
		hash_add(&hash, chunk, (size_t)got);
	return got == 0 && hash_is(&hash, blob);
}

bool hash_text_is_blob(const char *text, size_t len, const uint8_t *blob, size_t bytes)
{
	struct hash hash;

	hash_start_object(&hash, bytes, "blob", len);
	hash_add(&hash, text, len);
	return hash_is(&hash, blob);
}

struct oid hash_to_oid(const uint8_t *raw, size_t bytes)
{
	static const char digits[] = "0123456789abcdef";
	struct oid oid = { 0 };

	for (size_t i = 0; i < bytes; i++) {
		oid.hex[2 * i] = digits[raw[i] >> 4];
		oid.hex[2 * i + 1] = digits[raw[i] & 15];
	}
	return oid;
}

static int digit_value(char digit)
{
	return digit <= '9' ? digit - '0' : digit - 'a' + 10;
}

void hash_from_oid(const struct oid *oid, struct buf *raw)
{
	uint8_t bytes[SHA256_DIGEST_SIZE];
	size_t len = 0;

	for (const char *at = oid->hex; *at; at += 2)
		bytes[len++] = (uint8_t)(digit_value(at[0]) << 4 | digit_value(at[1]));
	buf_add(raw, bytes, len);
}
