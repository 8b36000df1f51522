/* Picks the applet from argv[0] or the subcommand, and nothing else. */
#include "core/os/file.h"
#include "exec/applets.h"

int main(int argc, char **argv)
{
	const struct applet *applet =
		argc ? applet_named(path_base(argv[0])) : NULL;

	if (applet && applet->kind & LINKED)
		return applet_run(applet, argv + 1);
	applet = argc > 1 ? applet_named(argv[1]) : NULL;
	return applet ? applet_run(applet, argv + 2)
		      : applet_none(argc > 1 ? argv[1] : NULL);
}
