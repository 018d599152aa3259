"""Where does the time before the first step go?"""
