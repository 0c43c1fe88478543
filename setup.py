"""Read by both pip and colcon."""

from pathlib import Path

from setuptools import find_packages, setup

PACKAGE = "vg3d_ros"
DATA_FILES = ("*.safetensors", "*.md", "*.json", "*.txt", "*.html", "*.css", "*.js")
CLUSTER = ["dask[distributed]>=2024.1"]
SPEECH = ["av>=11", "faster-whisper>=1.2.1,<1.3", "sounddevice>=0.4.6", "soxr>=0.3"]


def shared(folder: str, pattern: str) -> tuple[str, list[str]]:
    return f"share/{PACKAGE}/{folder}", sorted(str(path) for path in Path(folder).glob(pattern))


setup(
    name=PACKAGE,
    version="0.1.0",
    description="Finds the object that a sentence describes in a point cloud, and gives its 3D box.",
    maintainer="Vg3d maintainers",
    maintainer_email="maintainers@users.noreply.vg3d.example",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=["vg3d_core*", "vg3d_ros*"]),
    package_data={"": [folder + pattern for folder in ("", "*/") for pattern in DATA_FILES]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{PACKAGE}"]),
        (f"share/{PACKAGE}", ["package.xml"]),
        shared("launch", "*.launch.py"),
        shared("config", "*.*"),
        shared("rviz", "*.rviz"),
    ],
    install_requires=[
        "jinja2>=3",
        "numba>=0.57,!=0.58.0",  # 0.58.0 installs beside NumPy 1.21, but then refuses it
        "numpy>=1.21",
        "pillow>=10.1",
        "pypcd4>=1.4",
        "pyyaml>=5.4",
        "rich>=13",
        "rosbags>=0.11.11,<0.12",
        "safetensors>=0.4",
        "scipy>=1.8",
        "torch>=2.2",
        "tqdm>=4.60",
        "transformers>=4.41",
        "trimesh>=4.6,<5",  # 5 does not import with NumPy 1.21
        "typer>=0.12",
    ],
    extras_require={
        "bench": ["fpsample>=0.3", "open3d>=0.18"],
        "cluster": CLUSTER,
        "speech": SPEECH,
        "dev": [
            *CLUSTER,
            *SPEECH,
            "mypy>=2.5,<2.6",
            "piper-tts>=1.3",
            "playwright>=1.40",
            "psutil",
            "pytest>=7,<9",
            "ruff>=0.17,<0.18",
            "setuptools",
            "wheel",
        ],
    },
    entry_points={
        "console_scripts": [
            "vg3d = vg3d_core.cli:main",
            "bag_player = vg3d_ros.bag_player:main",
            "demo_node = vg3d_ros.demo:main",
            "fusion_node = vg3d_ros.fusion.main:main",
            "grounding_node = vg3d_ros.grounding.main:main",
            "pregrasp_example = vg3d_ros.pregrasp_example:main",
            "speech_node = vg3d_ros.speech.main:main",
        ]
    },
)
