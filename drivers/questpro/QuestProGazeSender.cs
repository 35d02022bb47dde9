// Sends the Quest Pro's raw eye and head poses to LSL once a frame. The receiving computer does all the maths.
// Set-up: ../README.md. Layout: docs/devices.md.

using LSL;
using UnityEngine;

public class QuestProGazeSender : MonoBehaviour
{
    public string streamName = "QuestPro";

    static readonly string[] Labels =
    {
        "left_qx", "left_qy", "left_qz", "left_qw", "left_px", "left_py", "left_pz", "left_confidence", "left_valid",
        "right_qx", "right_qy", "right_qz", "right_qw", "right_px", "right_py", "right_pz", "right_confidence", "right_valid",
        "head_qx", "head_qy", "head_qz", "head_qw", "head_px", "head_py", "head_pz",
        "eye_time",
    };
    const int Left = 0, Right = 9, Head = 18, EyeTime = 25;
    const int Confidence = 7, Valid = 8;

    readonly double[] row = new double[Labels.Length];
    readonly string[] marker = new string[1];
    OVRPlugin.EyeGazesState eyes;
    StreamOutlet gazeOutlet, markerOutlet;
    AndroidJavaObject multicastLock;
    float nextStartAttempt;

    /// Sends a marker, such as "trial 1", stamped now. streamgaze picks the marker stream up by itself.
    public void Mark(string text)
    {
        marker[0] = text;
        markerOutlet?.push_sample(marker);
    }

    void OnEnable()
    {
        HoldMulticastLock();
        OVRPermissionsRequester.Request(new[] { OVRPermissionsRequester.Permission.EyeTracking });

        // The same id after a restart lets recorders pick the stream up again.
        string id = "questpro-" + SystemInfo.deviceUniqueIdentifier;
        string markersName = streamName + "_markers";
        markerOutlet = new StreamOutlet(
            new StreamInfo(markersName, "Markers", 1, 0.0, channel_format_t.cf_string, id + "-markers"));

        // Frames come unevenly, so no rate is declared.
        var info = new StreamInfo(streamName, "Gaze", Labels.Length, 0.0, channel_format_t.cf_double64, id);
        XMLElement channels = info.desc().append_child("channels");
        foreach (string label in Labels)
            channels.append_child("channel").append_child_value("label", label);
        info.desc().append_child("streamgaze").append_child_value("markers", markersName);
        gazeOutlet = new StreamOutlet(info);
    }

    void Update()
    {
        StartTrackingOncePermitted();
        double stamp = LSL.LSL.local_clock();
        // OVREyeGaze is not used: it keeps its last pose when the eyes are lost, which would look like a fixation.
        bool read = OVRPlugin.GetEyeGazesState(OVRPlugin.Step.Render, -1, ref eyes);
        WriteEye(Left, read ? eyes.EyeGazes[(int)OVRPlugin.Eye.Left] : default);
        WriteEye(Right, read ? eyes.EyeGazes[(int)OVRPlugin.Eye.Right] : default);
        WritePose(Head, OVRPlugin.GetNodePoseStateRaw(OVRPlugin.Node.EyeCenter, OVRPlugin.Step.Render).Pose);
        row[EyeTime] = read ? eyes.Time : double.NaN;
        gazeOutlet.push_sample(row, stamp);
    }

    void OnDisable()
    {
        gazeOutlet?.Close();
        markerOutlet?.Close();
        gazeOutlet = markerOutlet = null;
        multicastLock?.Call("release");
        multicastLock = null;
    }

    void StartTrackingOncePermitted()
    {
        if (OVRPlugin.eyeTrackingEnabled || Time.unscaledTime < nextStartAttempt)
            return;
        nextStartAttempt = Time.unscaledTime + 1f;
        if (OVRPermissionsRequester.IsPermissionGranted(OVRPermissionsRequester.Permission.EyeTracking))
            OVRPlugin.StartEyeTracking();
    }

    void WriteEye(int first, OVRPlugin.EyeGazeState eye)
    {
        WritePose(first, eye.Pose);
        row[first + Confidence] = eye.Confidence;
        row[first + Valid] = eye.IsValid ? 1.0 : 0.0;
    }

    // As OVRPlugin gives it: right-handed, in tracking space. ToOVRPose() here would mirror the gaze.
    void WritePose(int first, OVRPlugin.Posef pose)
    {
        row[first] = pose.Orientation.x;
        row[first + 1] = pose.Orientation.y;
        row[first + 2] = pose.Orientation.z;
        row[first + 3] = pose.Orientation.w;
        row[first + 4] = pose.Position.x;
        row[first + 5] = pose.Position.y;
        row[first + 6] = pose.Position.z;
    }

    // Without the lock, Android may drop the multicast queries by which LSL streams are found.
    void HoldMulticastLock()
    {
#if UNITY_ANDROID && !UNITY_EDITOR
        using (var player = new AndroidJavaClass("com.unity3d.player.UnityPlayer"))
        using (var activity = player.GetStatic<AndroidJavaObject>("currentActivity"))
        using (var wifi = activity.Call<AndroidJavaObject>("getSystemService", "wifi"))
        {
            multicastLock = wifi.Call<AndroidJavaObject>("createMulticastLock", "streamgaze");
            multicastLock.Call("acquire");
        }
#endif
    }
}
