class TimerError(Exception):
    pass


class Timer:
    @staticmethod
    def get_timer_info(name):
        if name != "scene_creation":
            raise TimerError(name)
        return 0.25
