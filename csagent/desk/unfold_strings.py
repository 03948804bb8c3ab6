"""unfold ships no translations. Naming its strings here puts them in our catalogue."""

from django.utils.translation import gettext_noop

gettext_noop("Apply Filters")
gettext_noop("Dark")
gettext_noop("Filters")
gettext_noop("General")
gettext_noop("Go back")
gettext_noop("Light")
gettext_noop("Next")
gettext_noop("No data")
gettext_noop("No results found")
gettext_noop("Previous")
gettext_noop("Reset filters")
gettext_noop("Return to site")
gettext_noop("System")
gettext_noop("This page yielded into no results. Create a new item or reset your filters.")
gettext_noop("Type to search")
