#include "base/dynlib.h"

#include <dlfcn.h>
#include <string.h>

int dynlib_load(const char *soname, const struct dynlib_symbol *symbols, size_t count, void *table,
		struct error *err)
{
	void *library = dlopen(soname, RTLD_LAZY | RTLD_LOCAL);

	if (!library)
		return err_set(err, "cannot load %s (is its package installed?): %s", soname,
			       dlerror());
	for (size_t i = 0; i < count; i++) {
		void *function = dlsym(library, symbols[i].name);

		if (!function)
			return err_set(err, "%s lacks the function %s", soname, symbols[i].name);
		memcpy((char *)table + symbols[i].offset, &function, sizeof(function));
	}
	return 0;
}
