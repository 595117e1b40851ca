/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cudavision-doctor prints what a bug report needs, and checks that a frame comes out right. It
 * links with neither the plugin nor CUDA, so that it still runs when those do not. */
#include "config.h"

#include <dlfcn.h>
#include <locale.h>
#include <stdio.h>
#include <sys/utsname.h>

#include "gst/doctor/doctor.h"

enum { EXIT_PROBLEM = 1, EXIT_USAGE = 2 };

static guint problems;

G_GNUC_PRINTF (2, 0)
static void
print_line (const char *label, const char *format, va_list args)
{
  g_autofree char *text = g_strdup_vprintf (format, args);

  printf ("%-13s %s\n", label, text);
  fflush (stdout);
}

void
doctor_print (const char *label, const char *format, ...)
{
  va_list args;

  va_start (args, format);
  print_line (label, format, args);
  va_end (args);
}

void
doctor_print_problem (const char *format, ...)
{
  va_list args;

  va_start (args, format);
  print_line ("PROBLEM", format, args);
  va_end (args);
  problems++;
}

/* Only these are shown, since the report is meant to be published. */
static const char *const variables[] = { "CUDA_VISIBLE_DEVICES", "GST_CUDA_VISION_BACKEND",
  "GST_PLUGIN_PATH", "GST_PLUGIN_PATH_1_0", "GST_PLUGIN_SYSTEM_PATH", "GST_PLUGIN_SYSTEM_PATH_1_0",
  "GST_REGISTRY", "GST_REGISTRY_1_0", "GST_REGISTRY_UPDATE", "LD_LIBRARY_PATH", "PYTHONPATH" };

static void
describe_system (void)
{
  g_autofree char *distribution = g_get_os_info (G_OS_INFO_KEY_PRETTY_NAME);
  g_autofree char *version = gst_version_string ();
  struct utsname kernel = { 0 };
  Dl_info library = { .dli_fname = "an unknown file" };

  uname (&kernel);
  doctor_print ("System", "%s, kernel %s, %s", distribution ? distribution : kernel.sysname,
      kernel.release, kernel.machine);
  for (gsize i = 0; i < G_N_ELEMENTS (variables); i++) {
    if (g_getenv (variables[i]))
      doctor_print ("Variable", "%s=%s", variables[i], g_getenv (variables[i]));
  }
  dladdr (gst_init, &library);
  doctor_print ("Library", "%s, %s", version, library.dli_fname);
}

/* This also initialises GStreamer. */
static gboolean
parse_arguments (int argc, char **argv, char **python)
{
  const GOptionEntry entries[] = {
    { "python", 0, 0, G_OPTION_ARG_FILENAME, python,
        "The Python in which to try the module gstcudavision (default: python3)", "PROGRAM" },
    { NULL },
  };
  g_autoptr (GOptionContext) context = g_option_context_new (NULL);
  g_autoptr (GError) error = NULL;

  g_option_context_set_summary (context,
      "Shows the GPU, the driver and the cudavision plugin in use, and runs one frame.\n"
      "The exit status is 1 if there is a problem.");
  g_option_context_add_main_entries (context, entries, NULL);
  g_option_context_add_group (context, gst_init_get_option_group ());
  if (!g_option_context_parse (context, &argc, &argv, &error))
    g_printerr ("%s: %s\n", g_get_prgname (), error->message);
  else if (argc > 1)
    g_printerr ("%s: Unexpected argument %s\n", g_get_prgname (), argv[1]);
  return !error && argc == 1;
}

int
main (int argc, char **argv)
{
  g_autofree char *python = NULL;

  /* Take only the character set from the user's locale, so that every report is in English. */
  setlocale (LC_CTYPE, "");
  if (!parse_arguments (argc, argv, &python))
    return EXIT_USAGE;

  doctor_print ("Doctor", "%s", VERSION);
  describe_system ();
  doctor_describe_driver ();
  if (doctor_check_plugin ())
    doctor_check_frame ();
  doctor_check_python (python);

  if (problems > 0)
    doctor_print ("Result", "%u problem%s", problems, problems > 1 ? "s" : "");
  else
    doctor_print ("Result", "all is well");
  return problems > 0 ? EXIT_PROBLEM : EXIT_SUCCESS;
}
