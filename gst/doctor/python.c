/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tries the Python module. It and PyGObject are optional, so their absence is not a problem. */
#include <string.h>

#include "gst/doctor/doctor.h"

/* Prints GStreamer and the plugin again, since PyGObject may load other copies, as in conda.
 * Without PyGObject, a second line has the module's own advice on getting it. */
static const char script[] =
    "import importlib.util, sys\n"
    "sys.path = [folder for folder in sys.path if folder]\n" /* without the current folder */
    "print(sys.version.split()[0], sys.executable, sep=', ', end='')\n"
    "if not importlib.util.find_spec('gstcudavision'):\n"
    "    print(', without gstcudavision')\n"
    "    sys.exit()\n"
    "import gstcudavision, numpy\n"
    "print(', gstcudavision', gstcudavision.__version__, end='')\n"
    "print(',', gstcudavision.__path__[0], end='')\n"
    "image = numpy.full((8, 8), 7, 'uint8')\n"
    "if (gstcudavision.warp(image) != image).any():\n"
    "    sys.exit('its warp gives wrong pixels')\n"
    "print(', arrays work', end='')\n"
    "try:\n"
    "    gstcudavision.to_sample(image)\n"
    "except ImportError as advice:\n"
    "    print('', advice, sep='\\n')\n"
    "    sys.exit()\n"
    "from gi.repository import Gst\n"
    "print(',', Gst.version_string(), end='')\n"
    "plugin = Gst.Plugin.load_by_name('cudavision') or sys.exit('it cannot load the plugin')\n"
    "print(',', plugin.get_filename())\n";

static const char *
get_last_line (char *text)
{
  const char *line_break = strrchr (g_strchomp (text), '\n');

  return line_break ? line_break + 1 : text;
}

void
doctor_check_python (const char *python)
{
  const char *command[] = { python ? python : "python3", "-B", "-c", script, NULL };
  g_autofree char *output = NULL;
  g_autofree char *errors = NULL;
  g_auto (GStrv) lines = NULL;
  g_autoptr (GError) error = NULL;
  int status;

  if (!g_spawn_sync (NULL, (char **) command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &output,
          &errors, &status, &error)) {
    if (python)
      doctor_print_problem ("%s", error->message);
    else
      doctor_print ("Python", "none");
    return;
  }
  lines = g_strsplit (g_strchomp (output), "\n", 2);
  doctor_print ("Python", "%s", lines[0] ? lines[0] : "");
  if (lines[0] && lines[1])
    doctor_print ("PyGObject", "%s", lines[1]);
  if (status != 0)
    doctor_print_problem ("The Python module fails: %s", get_last_line (errors));
}
