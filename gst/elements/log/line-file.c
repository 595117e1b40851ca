/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/elements/log/line-file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include <glib/gstdio.h>

#include "gst/common/debug.h"
#include "gst/common/flushing.h"

/* Messages quote at most this much of the path. */
#define MAX_SHOWN_BYTES 300

/* How often a wait checks whether the pad is flushing. */
#define POLL_MILLISECONDS 20

struct GstCudaVisionLineFile {
  char *path, *display_name;
  int fd;              /* -1 while a named pipe has no reader */
  gboolean must_empty; /* a regular file that still has its old contents */
  GString *pending;    /* lines that are not written in full */
  gsize done;          /* how many of their bytes are written */
};

#define FAIL(error, code, ...) (g_set_error (error, GST_RESOURCE_ERROR, code, __VA_ARGS__), FALSE)

static gboolean
fail_open (GstCudaVisionLineFile *self, int cause, GError **error)
{
  return FAIL (error, GST_RESOURCE_ERROR_OPEN_WRITE,
      "Could not open location \"%s\" for writing: %s", self->display_name, g_strerror (cause));
}

/* It is no failure if a named pipe has no reader. */
static gboolean
try_to_open (GstCudaVisionLineFile *self, GError **error)
{
  GStatBuf status;

  if (self->fd < 0)
    self->fd = g_open (self->path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666);

  const int cause = errno;

  return self->fd >= 0
      || (cause == ENXIO && g_stat (self->path, &status) == 0 && S_ISFIFO (status.st_mode))
      || fail_open (self, cause, error);
}

/* Returns the descriptor with which the process already writes to this file, or -1. That is one of
 * the standard ones, or the one that a path such as /dev/fd/3 names. */
static int
find_inherited (const GstCudaVisionLineFile *self, const struct stat *file)
{
  g_autofree char *name = g_path_get_basename (self->path);
  gint64 number = -1;
  struct stat other;

  g_ascii_string_to_signed (name, 10, 0, G_MAXINT, &number, NULL);

  const int candidates[] = { (int) number, STDOUT_FILENO, STDERR_FILENO };

  for (gsize i = 0; i < G_N_ELEMENTS (candidates); i++) {
    const int fd = candidates[i];

    if (fd >= 0 && fd != self->fd && fstat (fd, &other) == 0 && other.st_dev == file->st_dev
        && other.st_ino == file->st_ino && (fcntl (fd, F_GETFL) & O_ACCMODE) != O_RDONLY)
      return fd;
  }
  return -1;
}

/* If the process inherited a descriptor for this file, write through that one. Opening the file
 * again would lose its append mode and its position, which other writers may share. */
static gboolean
prepare_regular_file (GstCudaVisionLineFile *self, GError **error)
{
  struct stat file;

  if (self->fd < 0 || fstat (self->fd, &file) != 0 || !S_ISREG (file.st_mode))
    return TRUE;

  const int inherited = find_inherited (self, &file);

  self->must_empty = inherited < 0;
  if (self->must_empty)
    return TRUE;
  g_close (self->fd, NULL);
  self->fd = fcntl (inherited, F_DUPFD_CLOEXEC, 0);
  return self->fd >= 0 || fail_open (self, errno, error);
}

static void
line_file_free (GstCudaVisionLineFile *self)
{
  g_string_free (self->pending, TRUE);
  g_free (self->path);
  g_free (self->display_name);
  g_free (self);
}

GstCudaVisionLineFile *
gst_cuda_vision_line_file_open (const char *path, GError **error)
{
  GstCudaVisionLineFile *self = g_new (GstCudaVisionLineFile, 1);
  g_autofree char *shown = g_strndup (path, MAX_SHOWN_BYTES);

  *self = (GstCudaVisionLineFile){ g_strdup (path), g_filename_display_name (shown), .fd = -1,
    .pending = g_string_new (NULL) };
  if (!try_to_open (self, error) || !prepare_regular_file (self, error))
    g_clear_pointer (&self, line_file_free);
  return self;
}

/* A pipe without a reader and the limit on a file's size each raise a signal that ends the process.
 * A library may not change the handlers, but may block and discard what its own thread raises. */
static ssize_t
write_without_signals (int fd, const char *bytes, gsize count)
{
  sigset_t fatal, before;

  sigemptyset (&fatal);
  sigaddset (&fatal, SIGPIPE);
  sigaddset (&fatal, SIGXFSZ);
  pthread_sigmask (SIG_BLOCK, &fatal, &before);

  const ssize_t written = write (fd, bytes, count);
  const int cause = errno;

  if (written != (ssize_t) count)
    sigtimedwait (&fatal, NULL, &(struct timespec){ 0 });
  pthread_sigmask (SIG_SETMASK, &before, NULL);
  errno = cause;
  return written;
}

static gboolean
fail_write (GstCudaVisionLineFile *self, int cause, GError **error)
{
  /* Truncates a partly written line, which only a regular file allows. */
  const off_t start = self->done > 0 ? lseek (self->fd, -(off_t) self->done, SEEK_CUR) : -1;

  if (start >= 0 && ftruncate (self->fd, start) != 0)
    GST_DEBUG ("cannot truncate the log: %s", g_strerror (errno));

  return FAIL (error, cause == ENOSPC ? GST_RESOURCE_ERROR_NO_SPACE_LEFT : GST_RESOURCE_ERROR_WRITE,
      "Could not write to \"%s\": %s", self->display_name, g_strerror (cause));
}

/* Writes as much as fits now. */
static gboolean
write_some (GstCudaVisionLineFile *self, GError **error)
{
  if (!try_to_open (self, error))
    return FALSE;
  if (self->fd < 0)
    return TRUE;
  if (self->must_empty && ftruncate (self->fd, 0) != 0)
    return fail_write (self, errno, error);
  self->must_empty = FALSE;

  const ssize_t written = write_without_signals (
      self->fd, self->pending->str + self->done, self->pending->len - self->done);

  self->done += MAX (written, 0);
  return written >= 0 || errno == EINTR || errno == EAGAIN || fail_write (self, errno, error);
}

GstFlowReturn
gst_cuda_vision_line_file_write (
    GstCudaVisionLineFile *self, const GString *line, GstPad *pad, GError **error)
{
  gboolean ok;

  g_string_append_len (self->pending, line->str, (gssize) line->len);
  while ((ok = write_some (self, error)) && self->done < self->pending->len) {
    if (gst_cuda_vision_pad_is_flushing (pad))
      return GST_FLOW_FLUSHING;

    /* Without a reader, this only sleeps. */
    poll (&(struct pollfd){ self->fd, POLLOUT }, 1, POLL_MILLISECONDS);
  }

  /* One line can be many megabytes, so its memory is freed. */
  g_string_free (self->pending, TRUE);
  self->pending = g_string_new (NULL);
  self->done = 0;
  return ok ? GST_FLOW_OK : GST_FLOW_ERROR;
}

gboolean
gst_cuda_vision_line_file_close (GstCudaVisionLineFile *self, GError **error)
{
  g_autoptr (GError) cause = NULL;

  /* A reader that came after the last line is waiting for the end of the file. */
  if (self->fd < 0)
    self->fd = g_open (self->path, O_WRONLY | O_CLOEXEC | O_NONBLOCK, 0);

  /* A network file system may report a full disk only now. */
  const gboolean ok = self->fd < 0 || g_close (self->fd, &cause)
      || FAIL (error, GST_RESOURCE_ERROR_CLOSE, "Could not close \"%s\": %s", self->display_name,
          cause->message);

  line_file_free (self);
  return ok;
}
