/* Debian's static hwloc calls these five functions of libudev, which has no
 * archive. They are reached through dlopen(), so that the executable needs only
 * the C library. Without libudev, hwloc gets NULL from the first and goes on.
 */
#include "exec/agent/udev.h"

#include <dlfcn.h>
#include <stddef.h>

static void *library;

void udev_unload(void)
{
	if (library)
		dlclose(library);
	library = NULL;
}

static void *find(const char *name)
{
	if (!library)
		library = dlopen("libudev.so.1", RTLD_LAZY | RTLD_LOCAL);
	return library ? dlsym(library, name) : NULL;
}

/* Each returns a pointer. NOLINTBEGIN(bugprone-macro-parentheses) */
#define FORWARD(name, parameters, ...) \
	void *name parameters; \
	__attribute__((visibility("hidden"))) void *name parameters \
	{ \
		void *(*real)parameters = find(#name); \
		return real ? real(__VA_ARGS__) : NULL; \
	}
/* NOLINTEND(bugprone-macro-parentheses) */

FORWARD(udev_new, (void), )
FORWARD(udev_unref, (void *udev), udev)
FORWARD(udev_device_new_from_subsystem_sysname,
	(void *udev, const char *subsystem, const char *name), udev, subsystem,
	name)
FORWARD(udev_device_get_property_value, (void *device, const char *key), device,
	key)
FORWARD(udev_device_unref, (void *device), device)
