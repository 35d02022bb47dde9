"""Print every finished fixation, with nothing but pyzmq and msgpack. Start `streamgaze run sim` first."""

import msgpack
import zmq

socket = zmq.Context().socket(zmq.SUB)
socket.connect("tcp://127.0.0.1:5591")
socket.subscribe("fixation.end")
while True:
    print(msgpack.unpackb(socket.recv_multipart()[1]), flush=True)
