#!/bin/sh
# Prints the C source of `site_texts`, which holds the profiles that are named as arguments.
set -eu

echo '#include "ccsync/config/site.h"'
echo 'const struct site_text site_texts[] = {'
for profile; do
	printf '{"%s",\n' "$(basename "$profile" .ini)"
	LC_ALL=C sed -e 's/[\\"?]/\\&/g' -e 's/^/"/' -e 's/$/\\n"/' "$profile"
	echo '},'
done
echo '{0}};'
