# SPDX-License-Identifier: LGPL-2.1-or-later
"""A simulated RTSP camera on loopback. Importing it skips a test file that cannot run one."""

import itertools
import threading

import pytest
from embedded import Gst, gi
from scenes import SIZE, add_noise, with_clock

for element in "x264enc", "avdec_h264", "rtspsrc":
    if not Gst.ElementFactory.find(element):
        pytest.skip(f"there is no {element} element", allow_module_level=True)
try:
    gi.require_version("GstRtspServer", "1.0")
except ValueError as missing:
    pytest.skip(str(missing), allow_module_level=True)

from gi.repository import GLib, GstRtspServer  # noqa: E402

RATE = 10
MEDIA = (
    f"appsrc name=sensor format=time ! video/x-raw,format=GRAY8,width={SIZE[0]},height={SIZE[1]}"
    f",framerate={RATE}/1 ! videoconvert ! video/x-raw,format=I420"
    " ! x264enc tune=zerolatency speed-preset=veryfast threads=1 ! rtph264pay name=pay0"
)


class Camera:
    """Streams H.264 of what it is shown, with sensor noise and a clock, to one client."""

    def __init__(self, view, path):
        self._lock, self._views = threading.Lock(), [view]
        self._path, self._frozen = path, False
        self._server = GstRtspServer.RTSPServer(address="127.0.0.1", service="0")
        self.start()
        self._listener = self._server.attach()
        self.origin = f"rtsp://127.0.0.1:{self._server.get_bound_port()}"
        self._loop = GLib.MainLoop()
        self._thread = threading.Thread(target=self._loop.run, daemon=True)
        self._thread.start()

    def show(self, *views):
        """Each view fills one frame, and the last stays. A view of None ends the stream."""
        with self._lock:
            self._views = list(views)

    def start(self):
        """Serves new clients again, after stop() or freeze()."""
        self._frozen = False
        factory = GstRtspServer.RTSPMediaFactory()
        factory.set_launch(f"( {MEDIA} )")
        factory.connect("media-configure", self._connect_sensor)
        self._server.get_mount_points().add_factory(self._path, factory)

    def stop(self):
        """Closes the connection, and answers "not found". The port stays bound, for start()."""
        self._server.get_mount_points().remove_factory(self._path)
        self._server.client_filter(lambda *_: GstRtspServer.RTSPFilterResult.REMOVE)

    def freeze(self):
        """Like stop(), but the connection stays open and silent, as after a power cut."""
        self._server.get_mount_points().remove_factory(self._path)
        self._frozen = True

    def close(self):
        GLib.source_remove(self._listener)
        self.stop()
        GLib.idle_add(self._loop.quit)
        self._thread.join()

    def _connect_sensor(self, _factory, media):
        frames = itertools.count()
        media.get_element().get_by_name("sensor").connect("need-data", self._capture, frames)

    def _capture(self, sensor, _length, frames):
        if self._frozen:
            return
        with self._lock:
            view = self._views.pop(0) if len(self._views) > 1 else self._views[0]
        if view is None:
            sensor.emit("end-of-stream")
            return
        count = next(frames)
        (noisy,) = add_noise([view], 2, seed=count)
        buffer = Gst.Buffer.new_wrapped(with_clock(noisy, count // RATE).tobytes())
        buffer.pts, buffer.duration = count * Gst.SECOND // RATE, Gst.SECOND // RATE
        sensor.emit("push-buffer", buffer)
